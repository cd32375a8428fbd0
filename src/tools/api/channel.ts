import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';

export interface Outgoing {
  method: string;
  /** With its query. */
  path: string;
  headers: OutgoingHttpHeaders;
  payload?: string;
}

export interface Incoming {
  httpCode: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

/** One request on its way. */
export interface Exchange {
  answer: Promise<Incoming>;
  /** Gives up on it, and on its connection, which may be dead. */
  abandon: () => void;
}

/** Kept connections to one server. They never hold the process open. */
export interface Channel {
  /** How many requests it is worth having under way. */
  width: number;
  start: (request: Outgoing) => Exchange;
  close: () => void;
}

export const CONNECTION_CUT = 'the connection was cut';

/** The connection ended under a request that it is safe to send again. */
export class StaleConnection extends Error {
  constructor() {
    super(CONNECTION_CUT);
  }
}

/** By events, since iterating over the stream costs a tenth of a small request. */
export function readBody(stream: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => chunks.push(chunk));
    stream.on('end', () => resolve(Buffer.concat(chunks)));
    stream.on('error', reject);
  });
}
