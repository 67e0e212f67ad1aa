// The server: gRPC from plugin.proto, mutual TLS that reloads, and a graceful stop.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

import type { ProtoGrpcType } from "./generated/plugin.js";
import type { PluginServiceHandlers } from "./generated/usher/plugin/v1/PluginService.js";
import { BadParam, readParams, validate } from "./replicas.js";

function exit(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values: flags } = parseArgs({
  options: {
    listen: { type: "string", default: "0.0.0.0:9000" },
    "tls-dir": { type: "string" },
    plaintext: { type: "boolean", default: false },
  },
});
const tlsDir = flags["tls-dir"];
if (flags.plaintext === (tlsDir !== undefined)) {
  exit("give either --tls-dir, with the Secret usher-plugin-tls mounted there, or --plaintext");
}

function mutualTLS(dir: string): grpc.ServerCredentials {
  const files = new grpc.experimental.FileWatcherCertificateProvider({
    certificateFile: join(dir, "tls.crt"),
    privateKeyFile: join(dir, "tls.key"),
    caCertificateFile: join(dir, "ca.crt"),
    refreshIntervalMs: 5000,
  });
  return grpc.experimental.createCertificateProviderServerCredentials(files, files, true);
}

// A certificate from the right CA is not enough: it must be the gateway's.
const onlyTheGateway: grpc.ServerInterceptor = (_method, call) =>
  new grpc.ServerInterceptingCall(call, {
    start: (next) =>
      next({
        onReceiveMetadata: (metadata, proceed) => {
          const names = call.getAuthContext().sslPeerCertificate?.subjectaltname?.split(", ");
          if (names?.includes("DNS:gateway.usher.dev")) {
            proceed(metadata);
          } else {
            call.sendStatus({ code: grpc.status.PERMISSION_DENIED, details: "only the gateway may call" });
          }
        },
      }),
  });

// Methods that are left out answer UNIMPLEMENTED, which the contract allows.
const handlers: Pick<PluginServiceHandlers, "Validate" | "CheckParams"> = {
  Validate: ({ request }, reply) => reply(null, { results: validate(request.review, request.calls) }),
  CheckParams: ({ request }, reply) => {
    try {
      if (request.mutating) {
        throw new BadParam({ field: "check", message: "this plugin changes nothing: use it in a Validator" });
      }
      readParams(request.check, request.params);
      reply(null, {});
    } catch (error) {
      reply(null, { errors: [error instanceof BadParam ? error.detail : { field: "params", message: (error as Error).message }] });
    }
  },
};

const definition = loadSync(fileURLToPath(new URL("../plugin.proto", import.meta.url)), { enums: String, defaults: true });
const { PluginService } = (grpc.loadPackageDefinition(definition) as unknown as ProtoGrpcType).usher.plugin.v1;

const server = new grpc.Server({
  "grpc.max_receive_message_length": 48 << 20,
  interceptors: tlsDir === undefined ? [] : [onlyTheGateway],
});
server.addService(PluginService.service, handlers);
server.bindAsync(flags.listen, tlsDir === undefined ? grpc.ServerCredentials.createInsecure() : mutualTLS(tlsDir), (error, port) => {
  if (error) {
    exit(`--listen: ${error.message}`);
  }
  console.error(`serving on port ${port}`);
});
process.once("SIGTERM", () => server.tryShutdown(() => process.exit(0)));
