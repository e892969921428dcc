// What `import … from 'tidegate'` gives.
export type { HubEvent } from '#events';
export type { CloseReason, CommandOptions, EmitOptions, Processor, ProcessorContext, State } from '#processor-host';
