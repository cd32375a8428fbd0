import { readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { booleanAt, mappingAt, stringAt, valueAt, type Mapping } from '../../kube/fields.js';
import type { KubeObject } from '../../kube/object.js';
import type { Gap } from '../../model/finding.js';
import type { Manifest } from '../../model/manifest.js';
import type { Release, RenderedChart } from '../../model/release.js';
import { isInside } from '../../tools/files.js';
import { helmRepositories, type PullRequest } from '../../tools/helm-pull.js';
import { layOut } from '../../tools/scratch.js';
import { cleanPath, filesBelow, isFile } from '../flux/artifact/artifact.js';
import { mappedPath } from '../flux/artifact/mapped.js';
import { openSource, type SourceContext } from '../flux/artifact/open-source.js';
import { Repository } from '../flux/artifact/repository.js';
import { catalogOf, describeReference, referenceIn, type Reference } from '../flux/catalog.js';
import { isChartFolder } from '../scan.js';
import { chartInStandIn, fetchPackage } from './helm-source.js';
import { HELP, Unavailable, unavailableGap, type Access } from './unavailable.js';

interface FoundChart {
  /** A chart's folder, or a packaged chart. */
  path: string;
  origin: RenderedChart['origin'];
  /** What `valuesFiles` start from, where that is not the chart itself. */
  sourceRoot?: string;
  assumptions: string[];
}

type FetchedChart = FoundChart | { gap: Gap };

const CODE = 'chart-unavailable';

/** The chart of a release: in the audited repository, in a folder that the config maps, or downloaded. */
export async function fetchChart(
  release: Release,
  objects: Manifest[],
  options: Access & { root: string },
): Promise<FetchedChart> {
  const context = {
    ...options,
    repository: Repository.at(options.root, options.run),
    catalog: catalogOf(objects),
  };
  try {
    return await chartOf(release.manifest, context);
  } catch (error) {
    return { gap: { ...unavailableGap(error, 'The chart cannot be had', CODE), subject: release.subject } };
  }
}

/** The chart of a release, if it can be had without a download. */
export async function locateChart(
  release: Release,
  objects: Manifest[],
  options: Access & { root: string },
): Promise<FoundChart | undefined> {
  const found = await fetchChart(release, objects, { ...options, localOnly: true });
  return 'gap' in found ? undefined : found;
}

/** An entry of a Chart.yaml's `dependencies` whose repository is a URL, or the name of one of the user's. */
export async function fetchDependency(
  { name, version, repository }: { name: string; version?: string; repository: string },
  access: Access,
): Promise<FetchedChart> {
  try {
    const alias = /^(?:@|alias:)(.*)$/.exec(repository)?.[1];
    const added = alias === undefined ? [] : await helmRepositories(access.run.signal);
    const url = added.find((entry) => entry.name === alias)?.url ?? repository;
    return await packaged({ url }, { url, name, version }, access);
  } catch (error) {
    return { gap: unavailableGap(error, `The dependency ${name} cannot be had`, CODE) };
  }
}

function chartOf(release: Manifest, context: SourceContext): Promise<FoundChart> {
  const { object } = release;
  const chartRef = valueAt(object, 'spec', 'chartRef');
  if (chartRef === undefined)
    return fromChartSpec(mappingAt(object, 'spec', 'chart', 'spec'), release, context);
  const reference = referenceIn(chartRef, object);
  if (reference.kind === 'ExternalArtifact') return byPath(reference, '.', release, context);
  const source = context.catalog.find(reference);
  if (reference.kind === 'HelmChart' && source && mappedPath(reference, context.run) === undefined) {
    return fromChartSpec(mappingAt(source.object, 'spec'), source, context);
  }
  return packaged(withUrl(reference, source), source && ociRequest(source.object), context);
}

/** The `chart`, `version` and `sourceRef` of a release or a HelmChart. */
function fromChartSpec(spec: Mapping, holder: Manifest, context: SourceContext): Promise<FoundChart> {
  const name = stringAt(spec, 'chart');
  if (!name)
    throw new Unavailable('the release names none', 'Give the HelmRelease a spec.chart or a spec.chartRef.');
  const reference = referenceIn(spec.sourceRef, holder.object);
  if (reference.kind !== 'HelmRepository') return byPath(reference, cleanPath(name), holder, context);
  const source = context.catalog.find(reference);
  const named = withUrl(reference, source);
  const version = typeof spec.version === 'number' ? String(spec.version) : stringAt(spec, 'version');
  const plainHttp = booleanAt(source?.object, 'spec', 'insecure');
  return packaged(named, { url: named.url ?? '', name, version, plainHttp }, context);
}

function withUrl(reference: Reference, source: Manifest | undefined): Reference & { url?: string } {
  return { ...reference, url: stringAt(source?.object, 'spec', 'url') };
}

/** A digest wins over a range, and a range over a tag. */
function ociRequest(source: KubeObject): PullRequest {
  const [digest, range, tag = 'latest'] = ['digest', 'semver', 'tag'].map((field) =>
    stringAt(source, 'spec', 'ref', field),
  );
  const url = stringAt(source, 'spec', 'url') ?? '';
  if (!digest && range && valueAt(source, 'spec', 'ref', 'semverFilter') !== undefined) {
    throw new Unavailable(`Helm cannot pick a tag of ${url} by a semverFilter`, HELP.unsupported);
  }
  const wanted = digest ? { reference: `@${digest}` } : range ? { version: range } : { reference: `:${tag}` };
  return { url, ...wanted, plainHttp: booleanAt(source, 'spec', 'insecure') };
}

async function packaged(
  source: Partial<Reference> & { url?: string },
  request: PullRequest | undefined,
  access: Access & { root?: string },
): Promise<FoundChart> {
  const standIn = mappedPath(source, access.run);
  if (standIn !== undefined) {
    const name =
      request?.name ?? (isChartFolder(standIn) ? undefined : (request?.url.split('/').at(-1) ?? source.name));
    const path = await chartInStandIn(
      standIn,
      name,
      request?.version ?? request?.reference?.replace(/^:(latest)?|^@.*/, ''),
    );
    return { path, origin: originOf(path, access.root), assumptions: [] };
  }
  if (!request?.url) {
    const { kind = '', name = '', namespace = '' } = source;
    throw new Unavailable(
      `${describeReference({ kind, name, namespace })} is not defined in the input`,
      HELP.unsupported,
    );
  }
  return { ...(await fetchPackage(request, access)), origin: 'downloaded' };
}

function originOf(path: string, root: string | undefined): FoundChart['origin'] {
  return root !== undefined && isInside(root, path) ? 'tree' : 'downloaded';
}

async function byPath(
  reference: Reference,
  path: string,
  holder: Manifest,
  context: SourceContext,
): Promise<FoundChart> {
  const marker = path.endsWith('.tgz') ? path : posix.join(path, 'Chart.yaml');
  const { artifact, folder, assumptions } = await openSource(reference, { holder, path: marker }, context);
  const { root } = context.repository;
  const entry = artifact.entry(marker);
  // An artifact may hold its chart one folder down.
  const inner =
    path === '.' && !entry
      ? artifact.list('.').find((name) => isFile(artifact.entry(`${name}/Chart.yaml`)))
      : undefined;
  if (inner !== undefined) return byPath(reference, inner, holder, context);
  if (!isFile(entry)) {
    const fault = entry === 'outside' ? 'lies outside' : 'is not a chart in';
    throw new Unavailable(`${path} ${fault} ${describeReference(reference)}`, HELP.missing);
  }
  if (folder !== undefined)
    return { path: join(folder, path), origin: originOf(folder, root), sourceRoot: folder, assumptions };
  if (marker === path) return { path: entry.file, origin: originOf(entry.file, root), assumptions };

  // A generated chart that is a plain copy of one folder is read there, so that findings point at its files.
  const home = dirname(entry.file);
  const files = filesBelow(artifact, path).map(([name, source]) => ({
    name: posix.relative(path, name),
    source,
  }));
  if (files.every(({ name, source }) => source.file === join(home, name) && !source.isMerged)) {
    return { path: home, origin: originOf(home, root), assumptions };
  }
  const copy = layOut(
    files.map(({ name, source }) => [name, source.isMerged ? source.text() : readFileSync(source.file)]),
  );
  return { path: copy, origin: 'downloaded', assumptions };
}
