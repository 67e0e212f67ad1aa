// The check: a Deployment may have at most maxReplicas replicas.

import type { Call__Output as Call } from "./generated/usher/plugin/v1/Call.js";
import type { ParamError } from "./generated/usher/plugin/v1/ParamError.js";
import type { Result } from "./generated/usher/plugin/v1/Result.js";
import type { Review__Output as Review } from "./generated/usher/plugin/v1/Review.js";

/** A fault in a validator's check name or parameters. */
export class BadParam extends Error {
  constructor(readonly detail: Required<ParamError>) {
    super(`${detail.field}: ${detail.message}`);
  }
}

export function readParams(check: string, json: Buffer): { maxReplicas: number } {
  if (check !== "" && check !== "replicas") {
    throw new BadParam({ field: "check", message: `unknown check "${check}": use replicas` });
  }
  const { maxReplicas, ...rest } = json.length > 0 ? parse(json, "params") : {};
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) {
    throw new BadParam({ field: `params.${unknown}`, message: "unknown parameter: use maxReplicas" });
  }
  if (typeof maxReplicas !== "number" || !Number.isInteger(maxReplicas)) {
    throw new BadParam({ field: "params.maxReplicas", message: "must be an integer" });
  }
  return { maxReplicas };
}

/** Answers every call of a batch. What one call throws is that call's error alone. */
export function validate(review: Review | null, calls: Call[]): Result[] {
  let deployment: { spec?: { replicas?: unknown } } | undefined;

  const judge = (call: Call): Result => {
    const { maxReplicas } = readParams(call.check, call.params);
    if (review?.kind?.group !== "apps" || review.kind.kind !== "Deployment" || review.operation === "OPERATION_DELETE") {
      return { verdict: "VERDICT_NOT_APPLICABLE" };
    }
    deployment ??= parse(review.object, "the object");
    const replicas = deployment.spec?.replicas ?? 1;
    if (typeof replicas !== "number") {
      throw new Error("spec.replicas is not a number");
    }
    if (replicas <= maxReplicas) {
      return { verdict: "VERDICT_PASS" };
    }
    const message = `${replicas} is above the limit of ${maxReplicas}`;
    return {
      verdict: "VERDICT_DENY",
      violations: [{ rule: "replicas", field: "spec.replicas", message, fix: `use at most ${maxReplicas}` }],
    };
  };

  return calls.map((call) => {
    try {
      return { callId: call.id, ...judge(call) };
    } catch (error) {
      return { callId: call.id, verdict: "VERDICT_ERROR", error: (error as Error).message };
    }
  });
}

function parse(json: Buffer, what: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(json.toString());
    if (typeof value === "object" && value !== null && !Array.isArray(value)) {
      return value as Record<string, unknown>;
    }
  } catch {
    // The parser's own message quotes its input.
  }
  throw new Error(`${what} is not a JSON object`);
}
