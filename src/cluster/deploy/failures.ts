import { isMapping, type Mapping } from '../../kube/fields.js';

/** Trouble on the way to the API server, or in it. */
const PASSING =
  /connection re(fused|set)|cluster unreachable|i\/o timeout|TLS handshake|unexpected EOF|: EOF|etcdserver:|failed calling webhook|unable to handle the request|too many requests|Internal error occurred|deadline exceeded|object has been modified|ran past the limit/i;

const INVALID_OBJECT =
  / is invalid: |not declared in schema|failed to create typed patch|cannot be handled as|strict decoding error|unable to convert unstructured object/;

const UNKNOWN_KIND = /no matches for kind/;

/** Errors that the same input gives every time, and the reason to give for not trying again. */
const LASTING: [RegExp, string][] = [
  [INVALID_OBJECT, 'the API server rejects what the chart renders'],
  [/is forbidden: User |attempting to grant RBAC permissions/, 'this user lacks a permission'],
  [/only dynamically provisioned pvc can be resized/, "the claim's StorageClass cannot resize it"],
  [UNKNOWN_KIND, 'the cluster lacks a CRD. If another release brings it, name that one in dependsOn'],
  [
    /(cannot re-?use a name|name that is still in use)/,
    'Helm kept the uninstalled record. Set install.replace',
  ],
];

export function isInvalidObject(error: string): boolean {
  return INVALID_OBJECT.test(error);
}

export function isUnknownKind(error: string): boolean {
  return UNKNOWN_KIND.test(error);
}

/**
 * Why trying again cannot help, or undefined if it may. Helm stores no revision when it fails
 * before its first write, as on a template or schema error, and those do not pass by themselves.
 */
export function whyHopeless(error: string, storedRevision: boolean): string | undefined {
  const lasting = LASTING.find(([pattern]) => pattern.test(error));
  if (lasting) return lasting[1];
  return storedRevision || PASSING.test(error) ? undefined : 'Helm rejects the chart or its values';
}

const HIDDEN = '[hidden]';
/** Shorter strings (`http`, `true`) are no secret, and hiding them would garble every message. */
const SHORTEST_HIDDEN = 5;

/** Hides a release's values in text from Helm or a pod, which may quote them. `names` are public already. */
export function redactor(values: Mapping, names: readonly string[]): (text: string) => string {
  const spellings = stringsIn(values)
    .flatMap((value) =>
      [
        value,
        Buffer.from(value).toString('base64'),
        JSON.stringify(value).slice(1, -1),
        ...value.split('\n'),
      ].filter(() => value.length >= SHORTEST_HIDDEN),
    )
    .map((spelling) => spelling.trim())
    .filter(
      (spelling) => spelling.length >= SHORTEST_HIDDEN && !names.some((name) => name.includes(spelling)),
    )
    .sort((a, b) => b.length - a.length);
  return (text) =>
    spellings
      .reduce((hidden, spelling) => hidden.replaceAll(spelling, HIDDEN), text)
      // Helm 3 quotes a whole patch, generated passwords included.
      .replace(/(patch: Invalid value: )"(?:[^"\\]|\\.)*"/g, `$1${HIDDEN}`)
      // Kustomize quotes a whole object, in Go's notation.
      .replace(/map\[string\]interface \{\}\{.*\}/g, HIDDEN);
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return Array.isArray(value) || isMapping(value) ? Object.values(value).flatMap(stringsIn) : [];
}
