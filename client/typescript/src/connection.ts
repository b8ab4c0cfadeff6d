import { type ChannelCredentials, credentials, Metadata, status } from "@grpc/grpc-js";
import { invalidArgument, rejectUnknownOptions, requireOptions, VariateError } from "./error.js";
import { isLocal, Replicas } from "./replicas.js";

/** PEM contents, named as in `node:tls`. */
export interface TlsOptions {
  /** The authorities to trust, instead of Node's. */
  ca?: string | Uint8Array;
  /** This client's certificate chain and private key, for mutual TLS. */
  cert?: string | Uint8Array;
  key?: string | Uint8Array;
}

export interface ConnectOptions {
  tls?: boolean | TlsOptions;
  /** A bearer token. It needs TLS, unless the server has a loopback address. */
  token?: string;
  /** Allows a token without TLS, as in a service mesh that encrypts its traffic. */
  allowPlaintextToken?: boolean;
  /** How long a server may take to accept a connection. The default is 5 seconds. */
  connectTimeoutMs?: number;
  /**
   * How long a call retries without progress; 0 disables retries. The default is 30 seconds. Until the client's first
   * reply, the limit is at most 2 seconds.
   */
  retryPatienceMs?: number;
}

export interface CallOptions {
  /** The time allowed for the whole call, retries included. It is sent to the server as the deadline. */
  timeoutMs?: number;
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** The state that all of a client's calls share. */
export class Connection {
  readonly name: string;
  readonly replicas: Replicas;
  readonly connectTimeoutMs: number;
  readonly retryTimeoutMs: number;
  // Private, so that logging a client does not show its token.
  readonly #metadata = new Metadata();
  closed = false;
  /** Whether any call has had a reply or a pushback. */
  hasReply = false;

  constructor(address: string | readonly string[], options: ConnectOptions) {
    const {
      tls,
      token,
      allowPlaintextToken,
      connectTimeoutMs = 5000,
      retryPatienceMs = 30_000,
      ...unknown
    } = requireOptions(options, "options");
    rejectUnknownOptions("connect", unknown);
    const addresses = [address]
      .flat()
      .join(",")
      .match(/[^\s,]+/g);
    if (!addresses) throw invalidArgument("address", address, "host:port, or a list of those");
    if (token !== undefined) {
      const remote = addresses.find((entry) => !isLocal(entry));
      if (remote && !tls && allowPlaintextToken !== true) {
        throw invalidArgument(
          "address",
          remote,
          "a loopback address to send a token without tls or allowPlaintextToken",
        );
      }
      this.#metadata.set("authorization", toAuthorization(token.trim()));
    }
    this.name = addresses.join(",");
    this.connectTimeoutMs = toMilliseconds(connectTimeoutMs, "connectTimeoutMs");
    this.retryTimeoutMs = toMilliseconds(retryPatienceMs, "retryPatienceMs");
    this.replicas = new Replicas(addresses, tls ? createTlsCredentials(tls) : credentials.createInsecure());
  }

  get metadata(): Metadata {
    return this.#metadata;
  }

  close(): void {
    this.closed = true;
    this.replicas.close();
  }
}

export function toMilliseconds(value: number, field: string): number {
  if (typeof value !== "number" || Number.isNaN(value)) throw invalidArgument(field, value, "a number of milliseconds");
  return value;
}

function toAuthorization(token: string): string {
  if (/^[!-~]+$/.test(token)) return `Bearer ${token}`;
  throw new VariateError(status.INVALID_ARGUMENT, "token: must be non-empty printable ASCII with no spaces");
}

function createTlsCredentials(tls: true | TlsOptions): ChannelCredentials {
  const { ca, cert, key, ...unknown } = tls === true ? ({} as TlsOptions) : requireOptions(tls, "tls");
  rejectUnknownOptions("tls", unknown);
  return credentials.createSsl(toPem(ca, "tls.ca"), toPem(key, "tls.key"), toPem(cert, "tls.cert"));
}

/** Node would replace an empty `ca` with its own roots. The error omits the value, which may be a key. */
function toPem(contents: string | Uint8Array | undefined, field: string): Buffer | null {
  if (contents === undefined) return null;
  const pem = Buffer.from(contents);
  const label = field === "tls.key" ? "PRIVATE KEY" : "CERTIFICATE";
  if (pem.includes(`${label}-----`)) return pem;
  throw new VariateError(status.INVALID_ARGUMENT, `${field} has no PEM ${label}: must be the contents of a PEM file`);
}
