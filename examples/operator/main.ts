import { setTimeout as sleep } from 'node:timers/promises';
import { CustomObjectsApi, KubeConfig } from '@kubernetes/client-node';
import { DATABASES, reconcile, type Database } from './reconcile.js';

const [namespace, seconds = '10'] = process.argv.slice(2);
if (!namespace) throw new Error('usage: main.ts <namespace> [seconds between passes]');

const client = new KubeConfig();
client.loadFromDefault();
const api = client.makeApiClient(CustomObjectsApi);

for (;;) {
  const { items }: { items: Database[] } = await api.listNamespacedCustomObject({ ...DATABASES, namespace });
  // A pass that fails is made up for by the next, which also finishes a replace that was cut short.
  for (const database of items) await reconcile(client, database).catch(console.error);
  await sleep(Number(seconds) * 1000);
}
