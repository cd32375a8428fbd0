import { Agent, request as httpsRequest } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** A bare client of the API server, apart from the product's, so that tests do not check it with itself. */
export function rawClient({ server, ca, token }) {
  const agent = new Agent({ ca, keepAlive: true });

  /** The server answers 429 while the cache for a new kind fills. */
  async function send(...call) {
    const response = await sendOnce(...call);
    if (response.statusCode !== 429) return response;
    response.resume();
    await sleep(200);
    return send(...call);
  }

  function sendOnce(method, path, body, signal) {
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    const payload = body === undefined ? '' : JSON.stringify(body);
    headers['content-length'] = Buffer.byteLength(payload);
    return new Promise((resolve, reject) => {
      httpsRequest(server + path, { method, headers, agent, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  /** The parsed answer, or undefined for 404. Other refusals throw, with `status` set. PATCH is a merge patch. */
  async function request(method, path, body) {
    const response = await send(method, path, body);
    const answer = await text(response);
    const status = response.statusCode;
    if (status === 404) return undefined;
    if (status >= 300) throw Object.assign(new Error(`${method} ${path}: ${status} ${answer}`), { status });
    return response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  /** Calls `onEvent(type, object)` for what exists and for each change, until `signal` aborts. */
  async function watch(path, onEvent, signal) {
    const query = `${path.includes('?') ? '&' : '?'}watch=1`;
    try {
      while (!signal.aborted) {
        const response = await send('GET', path + query, undefined, signal);
        if (response.statusCode !== 200) throw new Error(`watch ${path}: ${await text(response)}`);
        for await (const line of createInterface({ input: response })) {
          if (signal.aborted) return;
          const { type, object } = JSON.parse(line);
          if (type !== 'ERROR') onEvent(type, object);
        }
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  return { request, watch, close: () => agent.destroy() };
}
