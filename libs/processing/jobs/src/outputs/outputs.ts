import { outputKind, type JobOutput, type OutputKind } from '#core/api';
import { alarms } from './alarms.js';
import { commands } from './commands.js';
import { mqtt } from './mqtt.js';
import type { Output } from './output.js';
import { stream } from './stream.js';
import { webhook } from './webhook.js';

const OUTPUTS: { readonly [Kind in OutputKind]: Output<Kind> } = {
  stream,
  definition: stream,
  commands,
  webhook,
  mqtt,
  alarms,
};

export const outputFor = (output: JobOutput) => OUTPUTS[outputKind(output)] as Output;
