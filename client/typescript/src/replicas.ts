import { addAbortListener } from "node:events";
import { BlockList, isIP } from "node:net";
import { type ChannelCredentials, Client, connectivityState } from "@grpc/grpc-js";

const channelOptions = {
  "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  "grpc.service_config_disable_resolution": 1,
  // gRPC's own retries stop at a stream's first reply, so Call implements all retries.
  "grpc.enable_retries": 0,
  "grpc.enable_channelz": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.initial_reconnect_backoff_ms": 50,
  "grpc.max_reconnect_backoff_ms": 1000,
  "grpc.dns_min_time_between_resolutions_ms": 1000,
  // Keepalive pings detect a replica that failed without closing its connection.
  "grpc.keepalive_time_ms": 30_000,
  "grpc.keepalive_timeout_ms": 20_000,
  // Node never grows its default of 64 KiB, which stalls a stream many times in each chunk.
  "grpc-node.flow_control_window": 4 << 20,
};

const loopbackAddresses = new BlockList();
loopbackAddresses.addSubnet("127.0.0.0", 8);
loopbackAddresses.addAddress("::1", "ipv6");

/** Whether `address` is a loopback address or a Unix socket. */
export function isLocal(address: string): boolean {
  const [, ipv6, name] = /^(?:dns:\/\/\/|ipv[46]:)?(?:\[(.*)\]|([^:]*))(?::\d+)?$/.exec(address) ?? [];
  const host = ipv6 ?? name ?? "";
  if (isIP(host)) return loopbackAddresses.check(host, ipv6 ? "ipv6" : "ipv4");
  return host.toLowerCase() === "localhost" || address.startsWith("unix:");
}

/** One channel for each address, which gRPC balances over the addresses that its name resolves to. */
export class Replicas {
  readonly #channels: Client[];
  readonly #watched = new Set<Client>();
  readonly #waiting = new Set<() => void>();
  #nextIndex = Math.floor(Math.random() * 1024);

  constructor(addresses: readonly string[], credentials: ChannelCredentials) {
    // gRPC would send even a loopback call, and so a plaintext token, to the proxy that the environment names.
    const getOptions = (address: string) => ({ ...channelOptions, "grpc.enable_http_proxy": isLocal(address) ? 0 : 1 });
    this.#channels = addresses.map((address) => new Client(address, credentials, getOptions(address)));
  }

  /**
   * The next ready channel. If all have failed, returns any of them, so that a call fails immediately with the cause.
   * Returns undefined after `timeoutMs` or an abort, because gRPC waits indefinitely for a peer that sends nothing.
   */
  async pick(timeoutMs: number, signal?: AbortSignal): Promise<Client | undefined> {
    const end = performance.now() + timeoutMs;
    for (;;) {
      const states = this.#channels.map((channel) => channel.getChannel().getConnectivityState(true));
      const ready = this.#channels.filter((_, i) => states[i] === connectivityState.READY);
      const connecting = states.includes(connectivityState.CONNECTING) || states.includes(connectivityState.IDLE);
      const choices = ready.length > 0 || connecting ? ready : this.#channels;
      if (choices.length > 0) return choices[this.#nextIndex++ % choices.length];
      if (performance.now() >= end || signal?.aborted) return undefined;
      this.#channels.forEach((channel, i) => this.#watch(channel, states[i]!));
      await this.#waitForStateChange(end - performance.now(), signal);
    }
  }

  close(): void {
    for (const channel of this.#channels) channel.close();
  }

  #watch(channel: Client, state: connectivityState): void {
    if (this.#watched.has(channel)) return;
    this.#watched.add(channel);
    channel.getChannel().watchConnectivityState(state, Infinity, () => {
      this.#watched.delete(channel);
      for (const wake of this.#waiting) wake();
    });
  }

  async #waitForStateChange(timeoutMs: number, signal?: AbortSignal): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const wake = () => resolve();
    using _timer = setTimeout(wake, Math.min(timeoutMs, 60_000));
    using _listener = signal && addAbortListener(signal, wake);
    this.#waiting.add(wake);
    await promise;
    this.#waiting.delete(wake);
  }
}
