import { shellWord } from '#core/base';
import type { InputConfig, LocalInput, OutputConfig } from '../projects/documents.js';
import type { ProjectFunction } from '../projects/functions.js';
import { isAmong, isGiven, isSame } from '../projects/names.js';
import type { Project } from '../projects/project.js';
import { telemetryInputs, type ImportChoices, type Uses } from './job-mapping.js';

/** It is a sentence, if there is something to say. */
type Finding = string | false | undefined;

const option = (flag: string, alias: string, value: string) => `--${flag} ${shellWord(`${alias}=${value}`)}`;
const isOtherThan = (usual: string, value = usual) => !isSame(value, usual);

/** Lists what the job will not have as the project has it, each with its remedy. `choices` are the user's own. */
export function unmappedOf(project: Project, uses: Uses, choices: ImportChoices): string[] {
  const { inputs, localInputs, outputs, functions } = project;
  const telemetry = telemetryInputs(project, uses, choices);
  const inputOf = (name: string) => inputs.find(({ Name }) => isSame(Name, name));
  const sampleOf = (name: string) => localInputs.find(({ InputAlias }) => isSame(InputAlias, name));
  const outputOf = (name: string) => outputs.find(({ Name }) => isSame(Name, name));
  const unused = [
    ...inputs.map(({ Name }) => Name).filter((name) => !isAmong(name, [...uses.inputs, ...uses.references])),
    ...outputs.map(({ Name }) => Name).filter((name) => !isAmong(name, uses.outputs)),
    ...functions.map(({ name }) => name).filter((name) => !isAmong(name, uses.functions)),
  ];
  return [
    ...uses.inputs.flatMap(({ name }) =>
      ofStream(name, inputOf(name), isGiven(name, choices.input) || telemetry.some((other) => isSame(other, name))),
    ),
    telemetry.length > 1 &&
      `The IoT Hub inputs ${telemetry.join(' and ')} all read the same events of telemetry. Part them with --input ALIAS=STREAM.`,
    ...uses.references.map(
      ({ name }) => !isGiven(name, choices.reference) && ofReference(name, inputOf(name), sampleOf(name)),
    ),
    ...uses.outputs.flatMap(({ name }) => ofOutput(name, outputOf(name), isGiven(name, choices.output))),
    ...functions
      .filter(({ name }) => isAmong(name, uses.functions) && !isGiven(name, choices.function))
      .map(ofFunction),
    ...ofSettings(project, choices),
    unused.length > 0 && `Left out, since the query does not use them: ${unused.join(', ')}.`,
    ...project.absent.map((file) => `${file} is listed in the project, but is not there.`),
    ...project.otherParts.map(({ file, kind }) => `${file} (${kind}) has no counterpart in a job.`),
  ].filter((finding) => typeof finding === 'string');
}

function ofStream(name: string, input: InputConfig | undefined, hasStream: boolean): Finding[] {
  const { DataSourceType: source, Serialization, CompressionType, PartitionKey } = input ?? {};
  return [
    !hasStream &&
      `Input "${name}" reads the stream or definition of that name${source ? `, not Azure's ${source}` : ''}. ` +
        `Choose another with ${option('input', name, 'STREAM')}.`,
    isOtherThan('Json', Serialization?.Type) &&
      `Input "${name}" is ${Serialization?.Type} in Azure. A job reads JSON, so its senders must send that.`,
    isOtherThan('None', CompressionType) &&
      `Input "${name}" is packed with ${CompressionType} in Azure. A job does not unpack, so its senders must not pack.`,
    PartitionKey &&
      `Input "${name}" has the partition key ${PartitionKey} in Azure. If its events are sent with that key here too, give --partition-key ${name}=${PartitionKey}.`,
  ];
}

function ofReference(name: string, input: InputConfig | undefined, sample: LocalInput | undefined): string {
  const source = input?.DataSourceType;
  return (
    `Reference data "${name}" is the data set of that name${source ? `, not Azure's ${source}` : ''}. ` +
    `Choose another, or a JSON or CSV file, with ${option('reference', name, 'SOURCE')}.` +
    (sample?.FilePath ? ` Its local sample is used only with ${option('reference', name, sample.FilePath)}.` : '')
  );
}

function ofOutput(name: string, output: OutputConfig | undefined, hasTarget: boolean): Finding[] {
  const { DataSourceType: target, Serialization } = output ?? {};
  const here = isOtherThan('commands', name) ? 'the stream or definition of that name' : 'devices, as commands';
  return [
    !hasTarget &&
      `Output "${name}" goes to ${here}${target ? `, not to Azure's ${target}` : ''}. ` +
        `Choose another, or a webhook, with ${option('output', name, 'TARGET')}.`,
    isOtherThan('Json', Serialization?.Type) &&
      `Output "${name}" is ${Serialization?.Type} in Azure. A job writes JSON.`,
  ];
}

function ofFunction({ name, kind, source, outputType }: ProjectFunction): Finding {
  if (source === undefined)
    return `Function "${name}" (${kind}) has no JavaScript source. Give one with ${option('function', name, 'FILE')}.`;
  return (
    isOtherThan('any', outputType) &&
    `Function "${name}" is declared to give ${outputType}. Its result is not converted, so CAST it if it may be another type.`
  );
}

function ofSettings({ config }: Project, choices: ImportChoices): Finding[] {
  if (!config)
    return [
      "There is no JobConfig.json, so Azure's defaults apply. Change them with --policy, --out-of-order and --late-arrival.",
    ];
  const { OutputErrorPolicy, CompatibilityLevel = 1.2, DataLocale } = config;
  return [
    config.EventsOutOfOrderMaxDelayInSeconds < 0 &&
      choices.outOfOrder === undefined &&
      'A job cannot wait without limit for events out of order, so it does not wait. Set a time with --out-of-order SECONDS.',
    choices.policy === 'exact' && 'The policy exact has no late-arrival tolerance. Leave out --policy to keep it.',
    isOtherThan('Drop', OutputErrorPolicy) &&
      `OutputErrorPolicy is ${OutputErrorPolicy}. Here a row that cannot be written becomes a dead letter, and the job goes on.`,
    CompatibilityLevel < 1.2 &&
      `CompatibilityLevel is ${CompatibilityLevel.toFixed(1)}, and the job runs as 1.2: true and false are not 1 and 0` +
        (CompatibilityLevel < 1.1 ? ', and names are not put in lower case. Spell columns with AS.' : '.'),
    isOtherThan('en-US', DataLocale) &&
      `DataLocale is ${DataLocale}. A job reads times as ISO 8601, and numbers with a decimal point.`,
  ];
}
