/** What a processor's group stores as its `spec`. */
export interface ProcessorSpec {
  readonly module: string;
  readonly settings: Record<string, unknown>;
  /** The hash of a module's files when the workers were last told to load them. */
  readonly code?: string;
}
