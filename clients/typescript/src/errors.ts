import { BinaryReader } from "@bufbuild/protobuf/wire";
import { type ServiceError, status } from "@grpc/grpc-js";
import type { AuthorizeToolResponse } from "./generated/interlock/v1/policy.js";

/** A call gave no result. This never means allowed. */
export class InterlockError extends Error {
  override readonly name: string = "InterlockError";

  /**
   * @param reason A name from `ErrorReason` without its prefix, such as `UNKNOWN_GATE`.
   *   It is empty when the error did not come from the service.
   */
  constructor(
    readonly code: status,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** A guarded function did not run, because Interlock did not allow it. The message is for the model. */
export class RefusedError extends InterlockError {
  override readonly name = "RefusedError";

  constructor(readonly decision: AuthorizeToolResponse) {
    super(status.PERMISSION_DENIED, "", decision.reason);
  }
}

export const brokenStream = (message: string) => new InterlockError(status.UNAVAILABLE, "", message);
export const badInput = (message: string) => new InterlockError(status.INVALID_ARGUMENT, "", message);

export function fromRpc(error: ServiceError): InterlockError {
  const reason = error.metadata
    .get("grpc-status-details-bin")
    .flatMap((rpcStatus) => field(Buffer.from(rpcStatus), 3)) // Status.details
    .filter((detail) => text(detail, 1).endsWith("/google.rpc.ErrorInfo")) // Any.type_url
    .flatMap((detail) => field(detail, 2)) // Any.value
    .filter((info) => text(info, 2) === "interlock") // ErrorInfo.domain
    .map((info) => text(info, 1)); // ErrorInfo.reason
  return new InterlockError(error.code, reason[0] ?? "", error.details || status[error.code]);
}

/** The values of one length-delimited field of an encoded message. */
function field(message: Uint8Array, wanted: number): Uint8Array[] {
  const values = [];
  for (const reader = new BinaryReader(message); reader.pos < reader.len;) {
    const [number, type] = reader.tag();
    if (number === wanted) values.push(reader.bytes());
    else reader.skip(type, number);
  }
  return values;
}

const text = (message: Uint8Array, wanted: number) => new TextDecoder().decode(field(message, wanted)[0]);
