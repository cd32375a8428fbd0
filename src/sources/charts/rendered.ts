import { isHook } from '../../kube/helm-annotations.js';
import { inNamespace, kindDefinedBy } from '../../kube/kinds.js';
import type { Location, Manifest } from '../../model/manifest.js';
import { locationIn } from '../../model/parse-manifests.js';
import type { RenderedChart } from '../../model/release.js';
import { once } from '../context.js';
import type { Chart } from './chart.js';
import type { TemplateLine } from './failure.js';
import { textOf } from './file.js';
import { manifestsIn, type Document } from './output.js';

const CRDS_FOLDER = /^(charts\/[^/]+\/)*crds\//;

export function locationOf(chart: Chart, { template, line }: TemplateLine): Location {
  const file = chart.files.get(template)?.source ?? chart.path;
  return line === undefined ? { file } : { file, line };
}

/** Sorts a render's objects as Helm does, each with the way back to its template. */
export function sortObjects(
  chart: Chart,
  documents: Document[],
  namespace: string,
): Pick<RenderedChart, 'objects' | 'hooks' | 'crds'> {
  const ownKinds = documents.flatMap(({ objects }) =>
    objects.flatMap((object) => kindDefinedBy(object) ?? []),
  );
  const sorted: ReturnType<typeof sortObjects> = { objects: [], hooks: [], crds: [] };
  for (const document of documents) {
    const locators = locatorsOf(chart, document);
    for (const [index, object] of document.objects.entries()) {
      const list = CRDS_FOLDER.test(document.template)
        ? sorted.crds
        : isHook(object)
          ? sorted.hooks
          : sorted.objects;
      list.push({ object: inNamespace(object, namespace, ownKinds), locate: locators(index) });
    }
  }
  return sorted;
}

/** Few objects are ever asked where they come from, so the work waits until one is. */
function locatorsOf(chart: Chart, document: Document): (index: number) => Manifest['locate'] {
  const inOutput = once(() => manifestsIn(document));
  const file = chart.files.get(document.template);
  const sourceLines = once(() => (file ? textOf(file).split('\n') : []));
  return (index) => (path, lineInValue) => {
    const printed = inOutput()[index]?.locate(path, lineInValue)?.line ?? 1;
    const line = document.lines[printed - 1] ?? document.lines.at(-1) ?? 1;
    const isSecret = document.objects[index]?.kind === 'Secret';
    return locationIn(file?.source ?? chart.path, isSecret ? [] : sourceLines(), line);
  };
}
