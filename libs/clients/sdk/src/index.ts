// What `import … from 'tidegate'` gives.
export type { HubEvent } from '#core/events';
export type { Log } from '#core/base';
export type {
  CloseReason,
  CommandOptions,
  DeviceTwin,
  EmitOptions,
  PatchOptions,
  PublishOptions,
  Processor,
  ProcessorContext,
  State,
} from '#streams/leases';
export { EventProcessorHost, type EventProcessorHostOptions } from './event-processor-host.js';
export { runProcessor, type ProcessorRun, type TestEvent, type TestTwin } from './run-processor.js';
