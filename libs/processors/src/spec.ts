/** The kind of the groups that processors read under, and of the workers that run them. */
export const PROCESSOR_KIND = 'processor';

/** What a processor's group stores as its `spec`. */
export interface ProcessorSpec {
  readonly module: string;
  readonly settings: Record<string, unknown>;
}
