/** What a processor's group stores as its `spec`. */
export interface ProcessorSpec {
  readonly module: string;
  readonly settings: Record<string, unknown>;
}
