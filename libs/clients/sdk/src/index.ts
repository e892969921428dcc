// What `import … from 'tidegate'` gives.
export type { Log } from '#core/base';
export type { HubEvent } from '#core/events';
export type {
  CloseReason,
  CommandOptions,
  DeviceTwin,
  EmitOptions,
  PatchOptions,
  Processor,
  ProcessorContext,
  PublishOptions,
  State,
  Timer,
  Timers,
} from '#streams/leases';
export { EventProcessorHost, type EventProcessorHostOptions } from './event-processor-host.js';
export { runProcessor, type ProcessorRun, type TestEvent, type TestTwin } from './run-processor.js';
