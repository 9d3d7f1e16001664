import { readFileSync } from "node:fs";
import { type ChannelCredentials, type ChannelOptions, credentials, Metadata } from "@grpc/grpc-js";
import { badInput } from "./errors.js";

/** A field that is not given is read from its variable: `tlsCa` from `INTERLOCK_TLS_CA`. */
export interface Settings {
  /** HOST:PORT or unix:///path. */
  address: string;
  agentToken: string;
  /** Use TLS with the default roots. Any of the three PEM files below also turns TLS on. */
  tls: boolean;
  tlsCa: string;
  tlsClientCert: string;
  tlsClientKey: string;
  /** How long to retry a call that has had no reply, and to retry a wait past its deadline. */
  reconnectTimeoutMs: number;
  /** The silence after which a call counts as cut. */
  heartbeatTimeoutMs: number;
}

const HOST_AND_PORT = /^(?:[\w.-]+|\[[\w:.%]+\]):(\d{1,5})$/;
const LOCAL = /^(?:unix|localhost|127\.[\d.]+|\[::1\]):/i;

const variable = (name: string) => process.env[`INTERLOCK_${name}`]?.trim() ?? "";

function tlsVariable(): boolean {
  const value = variable("TLS");
  if (!/^(?:|0|1|false|true)$/i.test(value)) throw badInput(`INTERLOCK_TLS must be 1 or 0, not \`${value}\``);
  return /^(?:1|true)$/i.test(value);
}

export function resolve(given: Partial<Settings>): Settings {
  const settings = {
    address: given.address ?? (variable("ADDRESS") || "127.0.0.1:7411"),
    agentToken: given.agentToken ?? variable("AGENT_TOKEN"),
    tls: given.tls ?? tlsVariable(),
    tlsCa: given.tlsCa ?? variable("TLS_CA"),
    tlsClientCert: given.tlsClientCert ?? variable("TLS_CLIENT_CERT"),
    tlsClientKey: given.tlsClientKey ?? variable("TLS_CLIENT_KEY"),
    reconnectTimeoutMs: given.reconnectTimeoutMs ?? 10_000,
    heartbeatTimeoutMs: given.heartbeatTimeoutMs ?? 25_000,
  };
  const port = Number(HOST_AND_PORT.exec(settings.address)?.[1]);
  if (!(settings.address.startsWith("unix:") || (port > 0 && port < 65536))) {
    throw badInput(`the address must be HOST:PORT or unix:///path, not \`${settings.address}\``);
  }
  if (!settings.tlsClientCert !== !settings.tlsClientKey) {
    throw badInput("set both INTERLOCK_TLS_CLIENT_CERT and INTERLOCK_TLS_CLIENT_KEY, or neither");
  }
  if (/[^ -~]/.test(settings.agentToken)) throw badInput("a token must be printable ASCII");
  return settings;
}

export function channelCredentials({
  tls,
  tlsCa,
  tlsClientKey,
  tlsClientCert,
}: Settings): ChannelCredentials {
  if (!(tls || tlsCa || tlsClientCert)) return credentials.createInsecure();
  const read = (path: string) => (path ? readFileSync(path) : null);
  try {
    return credentials.createSsl(read(tlsCa), read(tlsClientKey), read(tlsClientCert));
  } catch (error) {
    throw badInput(`cannot read a TLS file: ${(error as Error).message}`);
  }
}

export function metadata({ agentToken }: Settings): Metadata {
  const headers = new Metadata();
  if (agentToken) headers.set("authorization", `Bearer ${agentToken}`);
  return headers;
}

export function channelOptions({ address }: Settings): ChannelOptions {
  return {
    "grpc.enable_http_proxy": LOCAL.test(address) ? 0 : 1,
    "grpc.max_receive_message_length": -1,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 500,
    // Pings find a dead connection, which a re-attach would otherwise reuse. They are rarer
    // than heartbeats, so that no server counts them as too many.
    "grpc.keepalive_time_ms": 15_000,
    "grpc.keepalive_timeout_ms": 5_000,
  };
}
