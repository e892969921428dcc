import type { CSSProperties } from 'react';
import { DAY_MS } from '#core/base';
import { textOf } from '../../../api/json';
import { brief, time, timeBetween } from '../../../ui/format';
import { TimeChart } from '../../../ui/heavy';
import { Note } from '../../../ui/page';
import { Loaded } from '../../../ui/states';
import {
  instantMsOf,
  linesWithReadings,
  loadPast,
  MAX_LINES,
  numberOf,
  rowsOf,
  usePast,
  type LineFinder,
  type Subject,
} from '../../trends/load';
import { earlierQuestion, lastRowsQuestion } from '../../trends/questions';
import { zoomOf } from '../../trends/range-bar';
import { repeatsItself, statesIn, stretchesOf, type Stretch } from '../../trends/states';
import { isToldByLastRows } from '../../trends/target';
import { MORE_LINES, NoReadings } from '../../trends/trend';
import { subjectOf, titleOf, type PanelProps } from '../dashboard';

const COLOURS = 8;
const MEANINGS: [words: RegExp, look: string][] = [
  [/^(false|off|0|closed|idle|stopped|no)$/i, 'rest'],
  [/^(true|on|1|running|ok|yes)$/i, '0'],
  [/^(fault|error|failed|alarm)$/i, 'fault'],
];

/** A series that has reported no change in the period still has a state. */
const everyLine: LineFinder = (target, period, signal) =>
  !target.hasHistory || isToldByLastRows(target)
    ? rowsOf(target, lastRowsQuestion(target, MAX_LINES + 1), signal)
    : linesWithReadings(target, { ...period, fromMs: period.fromMs - DAY_MS }, signal);

const wordOf = (value: unknown) => (value === undefined || value === null ? undefined : brief(textOf(value), 60));

async function loadTimeline(subject: Subject, range: string, signal: AbortSignal) {
  const past = await loadPast(subject, range, { findLines: everyLine, needsLast: true }, signal);
  const { period, stepMs } = past;
  const lanes = past.lines.map(async ({ name, target, key, bins }) => {
    const states = bins.map(({ row, ...bin }) => {
      const values = { low: wordOf(row._Low), high: wordOf(row._High), last: wordOf(row._Last) ?? '' };
      return { ...bin, states: statesIn({ ...values, mean: numberOf(row._Mean) }) };
    });
    const reportsBefore = async (atMs: number) =>
      (await rowsOf(target, earlierQuestion(target, key, atMs), signal))
        .map((row) => ({ atMs: instantMsOf(row[target.time.name]), state: wordOf(row[target.value.name]) ?? '' }))
        .reverse();
    const hidesRepeats = !repeatsItself(states) && states.some((bin) => bin.states.length > 1);
    const [earlier, latest] = await Promise.all([
      reportsBefore(period.fromMs),
      hidesRepeats ? reportsBefore(period.toMs) : [],
    ]);
    // No state holds into the future.
    const known = { ...period, toMs: Math.min(period.toMs, Math.max(Date.now(), (bins.at(-1)?.atMs ?? 0) + 1)) };
    return { name, stretches: stretchesOf(states, stepMs, known, { earlier, latest }) };
  });
  return { ...past, lanes: await Promise.all(lanes) };
}

/** States with a usual meaning have their colours, and the others take the rest in the order of their names. */
function looksOf(states: readonly string[]): Map<string, string> {
  const looks = new Map<string, string>();
  let next = 0;
  for (const state of states.toSorted()) {
    const meant = MEANINGS.find(([words]) => words.test(state))?.[1];
    const isFree = meant !== undefined && ![...looks.values()].includes(meant);
    looks.set(state, isFree ? meant : `${(next++ % (COLOURS - 1)) + 1}`);
  }
  return looks;
}

const colourOf = (look: string | undefined) => ({ '--state': `var(--state-${look})` }) as CSSProperties;

/** A state of a moment lies over its neighbours, so that it shows. */
const longestFirst = (a: Stretch, b: Stretch) => b.toMs - b.fromMs - (a.toMs - a.fromMs);

export function TimelinePanel({ panel, devices, choice }: PanelProps<'timeline'>) {
  const subject = subjectOf(panel, devices);
  const past = usePast('timeline', subject, choice.range, (signal) => loadTimeline(subject, choice.range, signal));
  return (
    <Loaded from={past}>
      {({ lanes, period, hasMoreLines }) => {
        const all = lanes.flatMap(({ stretches }) => stretches);
        if (all.length === 0) return <NoReadings range={choice.range} />;
        const looks = looksOf([...new Set(all.map(({ state }) => state))]);
        const changesMs = new Set(all.flatMap(({ fromMs, toMs }) => [fromMs, toMs]));
        changesMs.delete(Math.max(...changesMs));
        const points = [...changesMs].map((atMs) => ({
          atMs,
          values: lanes.map(
            ({ stretches }) => stretches.find(({ fromMs, toMs }) => fromMs <= atMs && atMs < toMs)?.state ?? '–',
          ),
        }));
        return (
          <>
            <TimeChart
              label={`Timeline of ${titleOf(panel)}`}
              names={lanes.map(({ name }) => name)}
              points={points}
              period={period}
              zoom={zoomOf(choice, period)}
              lanes={(placeOf) => (
                <div className="lanes">
                  {lanes.map(({ name, stretches }, index) => (
                    <div key={index} className="lane">
                      <small>{name}</small>
                      <div>
                        {stretches.toSorted(longestFirst).map((stretch) => (
                          <span
                            key={stretch.fromMs}
                            style={{ ...placeOf(stretch), ...colourOf(looks.get(stretch.state)) }}
                            title={`${stretch.state} for ${timeBetween(stretch.fromMs, stretch.toMs)}, from ${time(stretch.fromMs)}`}
                          />
                        ))}
                      </div>
                    </div>
                  ))}
                </div>
              )}
            />
            <ul className="states" aria-label="States">
              {[...looks].slice(0, 2 * COLOURS).map(([state, look]) => (
                <li key={state} style={colourOf(look)}>
                  {state}
                </li>
              ))}
            </ul>
            {hasMoreLines && <Note>{MORE_LINES}</Note>}
          </>
        );
      }}
    </Loaded>
  );
}
