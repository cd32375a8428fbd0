import { connect, constants, type ClientHttp2Session } from 'node:http2';
import type { TLSSocket } from 'node:tls';
import {
  CONNECTION_CUT,
  readBody,
  StaleConnection,
  type Channel,
  type Exchange,
  type Incoming,
  type Outgoing,
} from './channel.js';

/** As many as Helm's burst, and the fewest that the protocol advises a server to allow. */
const WIDTH = 100;
/** The default of 64 KiB would cost a long list a round trip for each few objects. */
const WINDOW_BYTES = 2 ** 24;
/** The default of 10 is less than a full width of large objects. */
const SESSION_MEGABYTES = 512;

/** All requests share one connection, as kubectl's do. `dial` makes another when that has ended. */
export function http2Channel(server: URL, first: TLSSocket, dial: () => TLSSocket): Channel {
  const sessions = new Set<ClientHttp2Session>();
  const open = (socket: TLSSocket): ClientHttp2Session => {
    const session = connect(server.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: SESSION_MEGABYTES,
    });
    sessions.add(session);
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    // Each request that it ends is told by itself.
    session.on('error', () => undefined).once('close', () => sessions.delete(session));
    session.unref();
    return session;
  };
  let current = open(first);
  return {
    width: WIDTH,
    close: () => sessions.forEach((session) => session.destroy()),
    start(request) {
      if (current.closed || current.destroyed) current = open(dial());
      return exchange(current, request);
    },
  };
}

function exchange(session: ClientHttp2Session, { method, path, headers, payload }: Outgoing): Exchange {
  const wasConnected = !session.connecting;
  const stream = session.request(
    { ...headers, ':method': method, ':path': path },
    { endStream: payload === undefined },
  );
  const answer = new Promise<Incoming>((resolve, reject) => {
    let head: Omit<Incoming, 'bytes'> | undefined;
    const fail = (error?: Error): void => {
      // A refused stream is the server's word that it has not acted on the request.
      const isStale =
        stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || (wasConnected && !head && method === 'GET');
      reject(isStale ? new StaleConnection() : causeOf(error));
    };
    stream.on('response', (received) => (head = { httpCode: received[':status'] ?? 0, headers: received }));
    // A stream that was cut ends too, but with a code.
    readBody(stream).then((bytes) => (head && !stream.rstCode ? resolve({ ...head, bytes }) : fail()), fail);
  });
  if (payload !== undefined) stream.end(payload);
  return {
    answer,
    abandon() {
      stream.close(constants.NGHTTP2_CANCEL);
      session.close();
    },
  };
}

/** A request that waited for a connection is only "canceled", with the connection's own error as its cause. */
function causeOf(error: Error | undefined): Error {
  if (error?.cause instanceof Error) return error.cause;
  return error && !error.message.includes('NGHTTP2') ? error : new Error(CONNECTION_CUT);
}
