import js from "@eslint/js";
import ts from "typescript-eslint";

export default [
  { ignores: ["src/generated"] },
  js.configs.recommended,
  ...ts.configs.recommendedTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } } },
];
