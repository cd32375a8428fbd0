import {
  CustomObjectsApi,
  PatchStrategy,
  setHeaderOptions,
  type KubeConfig,
  type V1Service,
  type V1StatefulSet,
} from '@kubernetes/client-node';
import { apply, type ApplyResult } from 'holdfast';

export const DATABASES = { group: 'example.com', version: 'v1', plural: 'databases' };

export interface Database {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; uid: string };
  spec: { size: string; headless?: boolean; volumeName?: string };
}

/** Brings one Database's objects to the state that it asks for, and records the outcome in its status. */
export async function reconcile(client: KubeConfig, database: Database, signal?: AbortSignal): Promise<void> {
  const { name, namespace } = database.metadata;
  const objects = [serviceFor(database), statefulSetFor(database)];
  const result = await apply({ client, objects, namespace, fieldManager: 'database-operator', signal });

  const body = { status: { ready: result.ok, messages: messagesOf(result) } };
  await client
    .makeApiClient(CustomObjectsApi)
    .patchNamespacedCustomObjectStatus(
      { ...DATABASES, namespace, name, body },
      setHeaderOptions('Content-Type', PatchStrategy.MergePatch),
    );
}

function messagesOf({ objects }: ApplyResult): string[] {
  return objects.flatMap(({ subject, reasons }) => reasons.map((reason) => `${subject.kind}: ${reason}`));
}

function metadataFor({ apiVersion, kind, metadata: { name, uid } }: Database): V1Service['metadata'] {
  return { name, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] };
}

function serviceFor(database: Database): V1Service {
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: metadataFor(database),
    spec: {
      clusterIP: database.spec.headless ? 'None' : undefined,
      selector: { database: database.metadata.name },
      ports: [{ port: 5432 }],
    },
  };
}

function statefulSetFor(database: Database): V1StatefulSet {
  const { size, volumeName = 'data' } = database.spec;
  const labels = { database: database.metadata.name };
  const volumeMounts = [{ name: volumeName, mountPath: '/var/lib/postgresql/data' }];
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: metadataFor(database),
    spec: {
      serviceName: database.metadata.name,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: 'postgres', image: 'postgres:17', volumeMounts }] },
      },
      volumeClaimTemplates: [
        {
          metadata: { name: volumeName },
          spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } },
        },
      ],
    },
  };
}
