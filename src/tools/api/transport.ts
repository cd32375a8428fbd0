import { setMaxListeners } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { gunzipSync } from 'node:zlib';
import pLimit from 'p-limit';
import { jsonForYaml } from '../../model/encoding.js';
import { codeOf, messageOf } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import { VERSION } from '../../model/version.js';
import type { Credentials, Endpoint } from './endpoint.js';
import { StatusError, UnreachableError } from './errors.js';

export interface ApiRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  timeoutSeconds?: number;
}

interface ApiResponse {
  httpCode: number;
  /** Parsed if it is JSON, and otherwise text. */
  body: unknown;
  retryAfterSeconds?: number;
}

const PARALLEL_REQUESTS = 8;
const MOST_RETRIES = 8;
const LONGEST_PAUSE_SECONDS = 30;
const CREDENTIALS_LIFE_MS = 5 * 60_000;

const PLAIN_WORDS: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'the connection was cut',
  EPIPE: 'the connection was cut',
  ENOTFOUND: 'its name does not resolve',
  EAI_AGAIN: 'its name does not resolve',
  EPROTO: 'it does not speak TLS',
};

/** Sends requests over a few kept connections. Callers may start any number at once. */
export class Transport {
  private readonly queue = pLimit(PARALLEL_REQUESTS);
  private readonly protocol: typeof http | typeof https;
  private readonly address: { hostname?: string | null; port?: number | string | null; path: string };
  private readonly signal?: AbortSignal;
  private session?: { credentials: Promise<Credentials>; startedAt: number };
  private timeoutsInARow = 0;
  private readonly agents: http.Agent[] = [];

  constructor(
    private readonly endpoint: Endpoint,
    signal?: AbortSignal,
  ) {
    this.protocol = endpoint.server.startsWith('https:') ? https : http;
    const { hostname, port, path } = urlToHttpOptions(new URL(endpoint.server));
    this.address = { hostname, port, path: path?.replace(/\/$/, '') ?? '' };
    // A signal of our own, since every open request listens to it.
    this.signal = signal && AbortSignal.any([signal]);
    if (this.signal) setMaxListeners(0, this.signal);
  }

  /** Throws a StatusError for any answer but a success, and an UnreachableError for none. */
  send(request: ApiRequest): Promise<ApiResponse> {
    // A throttled request keeps its place while it waits, which slows the others down too.
    return this.queue(async () => {
      for (let retries = 0; ; retries++) {
        if (this.timeoutsInARow >= PARALLEL_REQUESTS) this.giveUp(new Error('it has stopped answering'));
        const response = await this.exchange(request, await this.credentials());
        this.timeoutsInARow = 0;
        const { httpCode, retryAfterSeconds = httpCode === 429 ? 1 : undefined } = response;
        if (httpCode >= 200 && httpCode < 300) return response;
        if (httpCode === 401 && retries === 0) this.session = undefined;
        else if (retryAfterSeconds !== undefined && retries < MOST_RETRIES)
          await this.pause(retryAfterSeconds);
        else throw new StatusError(httpCode, response.body);
      }
    });
  }

  async pause(seconds: number): Promise<void> {
    const milliseconds = Math.min(seconds, LONGEST_PAUSE_SECONDS) * 1000;
    await sleep(milliseconds, undefined, { signal: this.signal }).catch(() => this.signal?.throwIfAborted());
  }

  close(): void {
    for (const agent of this.agents) agent.destroy();
  }

  private credentials(): Promise<Credentials> {
    if (!this.session || Date.now() - this.session.startedAt > CREDENTIALS_LIFE_MS) {
      const credentials = this.endpoint.credentials().then((fresh) => this.withKeptConnections(fresh));
      this.session = { credentials, startedAt: Date.now() };
    }
    return this.session.credentials;
  }

  private withKeptConnections(credentials: Credentials): Credentials {
    const { agent: given, headers, auth } = credentials;
    const agent = typeof given === 'object' ? given : this.agentFor(credentials);
    this.agents.push(Object.assign(agent, { keepAlive: true }));
    return agent === given ? credentials : { headers, auth, agent };
  }

  /** Certificates that are passed as text get parsed for each connection, and compared for each request. */
  private agentFor({ ca, cert, key, servername, rejectUnauthorized }: Credentials): http.Agent {
    if (this.protocol === http) return new http.Agent();
    try {
      return new https.Agent({
        servername,
        rejectUnauthorized,
        secureContext: createSecureContext({ ca, cert, key }),
      });
    } catch (error) {
      return this.giveUp(error);
    }
  }

  private exchange(request: ApiRequest, credentials: Credentials): Promise<ApiResponse> {
    const { method = 'GET', timeoutSeconds = LIMITS.requestSeconds } = request;
    const payload = request.body === undefined ? undefined : jsonForYaml(request.body);
    const { headers: identity, ...access } = credentials;
    const headers = { ...identity, ...headersOf(request, payload) };
    let timer: NodeJS.Timeout | undefined;
    const exchange = new Promise<ApiResponse>((resolve, reject) => {
      this.signal?.throwIfAborted();
      const { hostname, port, path: prefix } = this.address;
      const path = prefix + targetOf(request);
      const outgoing = this.protocol.request(
        { hostname, port, path, method, headers, signal: this.signal, ...access },
        (incoming) => {
          readResponse(incoming).then(resolve, reject);
        },
      );
      timer = setTimeout(() => {
        // Hundreds of queued requests must not each wait out a dead server, nor give up on it for good.
        this.timeoutsInARow++;
        setTimeout(() => (this.timeoutsInARow = 0), LONGEST_PAUSE_SECONDS * 1000).unref();
        reject(new Error(`no answer within ${timeoutSeconds} s`));
        outgoing.destroy();
      }, timeoutSeconds * 1000);
      outgoing.on('error', (error) => {
        // The server may close an idle connection just as it is taken up again.
        const isStale = outgoing.reusedSocket && codeOf(error) === 'ECONNRESET' && method === 'GET';
        if (isStale) resolve(this.exchange(request, credentials));
        else reject(error);
      });
      outgoing.end(payload);
    });
    return exchange.catch((error: unknown) => this.giveUp(error)).finally(() => clearTimeout(timer));
  }

  private giveUp(error: unknown): never {
    this.signal?.throwIfAborted();
    if (error instanceof UnreachableError) throw error;
    const cause = PLAIN_WORDS[codeOf(error) ?? ''] ?? messageOf(error);
    throw new UnreachableError(`cannot reach the cluster at ${this.endpoint.server}: ${cause}`);
  }
}

function targetOf({ path, query = {} }: ApiRequest): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([key, value]): [string, string] => [key, String(value)]));
  return given.length > 0 ? `${path}?${search.toString()}` : path;
}

function headersOf({ accept, contentType }: ApiRequest, payload?: string): http.OutgoingHttpHeaders {
  return {
    'User-Agent': `holdfast/${VERSION}`,
    Accept: accept ?? 'application/json',
    'Accept-Encoding': 'gzip',
    ...(payload && {
      'Content-Type': contentType ?? 'application/json',
      'Content-Length': Buffer.byteLength(payload),
    }),
  };
}

async function readResponse(incoming: http.IncomingMessage): Promise<ApiResponse> {
  const bytes = await readBody(incoming);
  const { statusCode: httpCode = 0, headers } = incoming;
  const text = (headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
  const retryAfter = Number(headers['retry-after']);
  return {
    httpCode,
    body: headers['content-type']?.includes('json') ? parseJson(text) : text,
    retryAfterSeconds: (httpCode === 429 || httpCode >= 500) && retryAfter >= 0 ? retryAfter : undefined,
  };
}

/** By events, since iterating over the stream costs a tenth of a small request. */
function readBody(incoming: http.IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    incoming.on('data', (chunk: Buffer) => chunks.push(chunk));
    incoming.on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('error', reject);
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may be a Secret's.
    throw new Error('its answer is not valid JSON');
  }
}
