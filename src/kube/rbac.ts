import { listAt, stringAt, stringsAt, valueAt } from './fields.js';
import { groupOf, type KubeObject } from './object.js';

/** What the API server's authorizer is asked. */
export interface Access {
  verb: string;
  group: string;
  /** The plural, with any subresource: `deployments/scale`. */
  resource: string;
  /** Undefined for a cluster-wide kind, and across all namespaces. */
  namespace?: string;
  /** `*` for an object whose name is not known: then any `resourceNames` will do. */
  name?: string;
}

export interface Account {
  name: string;
  namespace: string;
}

/** `unknown`: only a role that is not among the objects could allow it. */
type Permission = 'allowed' | 'denied' | 'unknown';

export function isRbac(object: KubeObject): boolean {
  return groupOf(object) === 'rbac.authorization.k8s.io';
}

export function userNameOf({ name, namespace }: Account): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

/** The RoleBindings and ClusterRoleBindings that name the account, or a group that it is in. */
export function bindingsOf(account: Account, objects: readonly KubeObject[]): KubeObject[] {
  const groups = [
    'system:authenticated',
    'system:serviceaccounts',
    `system:serviceaccounts:${account.namespace}`,
  ];
  return objects.filter(isRbac).filter((binding) =>
    listAt(binding, 'subjects').some((subject) => {
      const name = stringAt(subject, 'name') ?? '';
      const kind = stringAt(subject, 'kind');
      if (kind !== 'ServiceAccount')
        return kind === 'Group' ? groups.includes(name) : name === userNameOf(account);
      const namespace = stringAt(subject, 'namespace') ?? binding.metadata.namespace;
      return name === account.name && namespace === account.namespace;
    }),
  );
}

export function roleOf(binding: KubeObject, objects: readonly KubeObject[]): KubeObject | undefined {
  const kind = stringAt(binding, 'roleRef', 'kind');
  return objects.find(
    (role) =>
      role.kind === kind &&
      role.metadata.name === stringAt(binding, 'roleRef', 'name') &&
      (kind === 'ClusterRole' || role.metadata.namespace === binding.metadata.namespace),
  );
}

export function permissionFor(account: Account, access: Access, objects: readonly KubeObject[]): Permission {
  const answers = bindingsOf(account, objects)
    .filter(({ kind, metadata }) => kind === 'ClusterRoleBinding' || metadata.namespace === access.namespace)
    .map((binding): Permission => {
      const role = roleOf(binding, objects);
      if (!role) return builtInPermission(binding, access);
      if (listAt(role, 'rules').some((rule) => allows(rule, access))) return 'allowed';
      return valueAt(role, 'aggregationRule') === undefined ? 'denied' : 'unknown';
    });
  return (['allowed', 'unknown'] as const).find((answer) => answers.includes(answer)) ?? 'denied';
}

const EDITABLE = /^(pods|services|secrets|configmaps|persistentvolumeclaims|serviceaccounts|ingresses)$/;

function builtInPermission(binding: KubeObject, { group, resource }: Access): Permission {
  if (stringAt(binding, 'roleRef', 'kind') !== 'ClusterRole') return 'unknown';
  const role = stringAt(binding, 'roleRef', 'name');
  const isEditable = group === 'apps' || group === 'batch' || EDITABLE.test(resource);
  return role === 'cluster-admin' || ((role === 'admin' || role === 'edit') && isEditable)
    ? 'allowed'
    : 'unknown';
}

function allows(rule: unknown, { verb, group, resource, name }: Access): boolean {
  const has = (field: string, ...wanted: string[]): boolean =>
    stringsAt(rule, field).some((entry) => entry === '*' || wanted.includes(entry));
  const names = stringsAt(rule, 'resourceNames');
  return (
    has('verbs', verb) &&
    has('apiGroups', group) &&
    has('resources', resource, resource.replace(/^[^/]+\//, '*/')) &&
    (names.length === 0 || name === '*' || (name !== undefined && names.includes(name)))
  );
}
