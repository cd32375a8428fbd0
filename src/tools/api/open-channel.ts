import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import { connect, createSecureContext, type TLSSocket } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import type { Channel } from './channel.js';
import type { Credentials } from './endpoint.js';
import { http1Channel } from './http1.js';
import { http2Channel } from './http2.js';

/** HTTP/2 where the server offers it. An agent that comes with the credentials may be a proxy's, so it is used as it is. */
export async function openChannel(
  server: URL,
  credentials: Credentials,
  signal: AbortSignal,
): Promise<Channel> {
  const { agent, ca, cert, key, servername, rejectUnauthorized } = credentials;
  if (typeof agent === 'object') return http1Channel(server, { ...credentials, agent });
  if (server.protocol === 'http:') return http1Channel(server, { agent: new http.Agent() });

  const host = urlToHttpOptions(server).hostname ?? '';
  const tls = {
    secureContext: createSecureContext({ ca, cert, key }),
    servername: servername ?? (isIP(host) ? undefined : host),
    rejectUnauthorized,
  };
  const dial = (...ALPNProtocols: string[]): TLSSocket =>
    connect({ ...tls, host, port: Number(server.port || 443), ALPNProtocols }).setNoDelay();
  const socket = dial('h2', 'http/1.1');
  try {
    await once(socket, 'secureConnect', { signal });
    if (socket.alpnProtocol === 'h2') return http2Channel(server, socket, () => dial('h2'));
  } catch (error) {
    socket.destroy();
    throw error;
  }
  socket.destroy();
  return http1Channel(server, { agent: new https.Agent(tls) });
}
