import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stringAt } from '../../kube/fields.js';
import { InputError } from '../../model/errors.js';
import { readText } from '../../tools/files.js';
import { helmPull, type PullRequest } from '../../tools/helm-pull.js';
import { parseMapping } from '../charts/parts.js';
import { newestIn } from '../newest.js';
import { isChartFolder } from '../scan.js';
import { download, type Downloaded } from './downloads.js';
import { HELP, Unavailable, type Access } from './unavailable.js';

const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+_][\w.+-]+)?$/;

/** A packaged chart from an HTTP repository or an OCI registry. Throws Unavailable. */
export function fetchPackage(request: PullRequest, access: Access): Promise<Downloaded> {
  const { url, name, version = '*', reference } = request;
  // Helm hands any other scheme to a plugin.
  if (!/^(https?|oci):\/\/[^/]/.test(url)) {
    throw new Unavailable(`${url} is not an http, https or oci URL`, HELP.unsupported);
  }
  if (name !== undefined && !/^\w[\w.+/-]*$/.test(name)) {
    throw new Unavailable(`${JSON.stringify(name)} is not the name of a chart`, HELP.missing);
  }
  const wanted = reference?.slice(1) ?? version;
  return download(
    {
      what: `${name ?? url.slice(url.lastIndexOf('/') + 1)} ${wanted} from ${url}`,
      url,
      key: ['chart', name, wanted],
      isPinned: EXACT_VERSION.test(wanted) || wanted.startsWith('sha256:'),
      fetch: () => helmPull(request, access.run.signal),
    },
    access,
  );
}

/** A chart in the stand-in for a repository: the stand-in itself, a folder of the chart's name, or its newest package. */
export async function chartInStandIn(path: string, name: string | undefined, range = '*'): Promise<string> {
  if (!statSync(path).isDirectory()) return path;
  if (isChartFolder(path)) {
    const file = join(path, 'Chart.yaml');
    if (name === undefined || stringAt(parseMapping(readText(file), file), 'name') === name) return path;
  }
  const base = name?.split('/').at(-1) ?? '';
  const folder = /^\w/.test(base)
    ? [join(path, base), join(path, 'charts', base)].find(isChartFolder)
    : undefined;
  if (folder !== undefined) return folder;

  const versions = readdirSync(path)
    .filter((file) => file.startsWith(`${base}-`) && file.endsWith('.tgz'))
    .map((file) => file.slice(base.length + 1, -'.tgz'.length));
  const newest = await newestIn(versions, range);
  if (newest !== undefined) return join(path, `${base}-${newest}.tgz`);
  throw new InputError(`the config maps a source to it, but it holds no chart ${base} ${range}`, {
    file: path,
  });
}
