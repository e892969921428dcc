import type { JobChoices } from '../sql/job-terms.js';
import type { InputConfig } from './documents.js';
import { isAmong, isGiven, type Named } from './names.js';
import type { Project } from './project.js';

/** The aliases that a query uses. */
export type Uses = Record<'inputs' | 'references' | 'outputs' | 'functions', readonly Named[]>;

/** What a new job has in Azure. In a JobConfig.json, no late-arrival tolerance means no limit instead. */
const NEW_JOB = {
  EventsOutOfOrderPolicy: 'adjust',
  EventsOutOfOrderMaxDelayInSeconds: 0,
  EventsLateArrivalMaxDelayInSeconds: 5,
} as const;

const isIotHub = ({ DataSourceType = '' }: InputConfig) => /^iot ?hub$/i.test(DataSourceType);

/** The inputs that become `telemetry`. */
export const telemetryInputs = ({ inputs }: Project, uses: Uses, choices: JobChoices): string[] =>
  inputs
    .filter(isIotHub)
    .map(({ Name }) => Name)
    .filter((name) => isAmong(name, uses.inputs) && !isGiven(name, choices.input));

/** The options of `job create`, filled in from the project wherever none was given. */
export function choicesFrom(project: Project, uses: Uses, choices: JobChoices): JobChoices {
  const config = project.config ?? NEW_JOB;
  const policy = choices.policy ?? config.EventsOutOfOrderPolicy;
  const sources = project.functions.flatMap(({ name, source }) =>
    source !== undefined && isAmong(name, uses.functions) && !isGiven(name, choices.function)
      ? [[name, source] as const]
      : [],
  );
  const streams = telemetryInputs(project, uses, choices).map((name) => [name, 'telemetry'] as const);
  return {
    ...choices,
    input: { ...Object.fromEntries(streams), ...choices.input },
    function: { ...Object.fromEntries(sources), ...choices.function },
    policy,
    outOfOrder: choices.outOfOrder ?? Math.max(0, config.EventsOutOfOrderMaxDelayInSeconds),
    lateArrival: choices.lateArrival ?? (policy === 'exact' ? undefined : config.EventsLateArrivalMaxDelayInSeconds),
  };
}

/** All that the project declares, for a query that cannot be planned. */
export function declaredUses({ inputs, outputs, functions }: Project): Uses {
  const isReference = ({ Type = '' }: InputConfig) => /^reference/i.test(Type);
  const named = ({ Name }: { Name: string }) => ({ name: Name });
  return {
    inputs: inputs.filter((input) => !isReference(input)).map(named),
    references: inputs.filter(isReference).map(named),
    outputs: outputs.map(named),
    functions,
  };
}
