/** The part of `@kubernetes/client-node`'s `KubeConfig` that holdfast uses, so that any version of it fits. */
export interface KubeClient {
  getCurrentCluster(): { server: string } | null;
  getCurrentContext(): string;
  getContextObject(name: string): { namespace?: string } | null;
  /** Fills in Node's `https.RequestOptions`: an agent, and the headers that authenticate. */
  applyToHTTPSOptions(options: object): Promise<void>;
}
