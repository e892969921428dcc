import { runsOf } from '../../../ui/chart-lines';
import { identityOf } from '../../trends/line';
import { loadPast, MAX_LINES, usePast, type Past } from '../../trends/load';
import { isNumberField } from '../../data-sets/odata';
import { spreadsOf } from '../../trends/trend';
import { subjectOf, type PanelProps } from '../dashboard';
import { LastValues, Remarks, toneOf, valueText, type Reading } from './last-values';

const SPARKLINE_POINTS = 100;

export function ValuePanel(props: PanelProps<'value'>) {
  return (
    <LastValues {...props} most={MAX_LINES}>
      {(readings) => <Values {...props} readings={readings} />}
    </LastValues>
  );
}

function Values({
  panel,
  devices,
  choice: { range },
  readings,
}: PanelProps<'value'> & { readings: readonly Reading[] }) {
  const isNumber = readings.every(({ target }) => isNumberField(target.value));
  const subject = isNumber ? subjectOf(panel, devices) : { sources: [] };
  const { data: past } = usePast('sparkline', subject, range, (signal) =>
    loadPast(subject, range, { points: SPARKLINE_POINTS }, signal),
  );
  return (
    <dl className="figures">
      {readings.map((reading) => {
        const identity = identityOf(reading.target, reading.key);
        const line = past?.lines.find(({ target, key }) => identityOf(target, key) === identity);
        return (
          <div key={identity} style={toneOf(reading)}>
            <dt>{reading.series || reading.target.value.name}</dt>
            <dd>
              <span className="figure">
                {valueText(reading.value, panel.decimals)}
                {panel.unit && <small> {panel.unit}</small>}
              </span>
              <Remarks reading={reading} />
              {isNumber && <Sparkline past={past} bins={line?.bins ?? []} />}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** It keeps its room while it loads, so that nothing moves. */
function Sparkline({ past, bins }: { past: Past | undefined; bins: Past['lines'][number]['bins'] }) {
  const { fromMs = 0, toMs = 1 } = past?.period ?? {};
  const spreads = spreadsOf(bins, past?.stepMs ?? 0);
  const least = Math.min(...spreads.map(({ low }) => low));
  const height = Math.max(...spreads.map(({ high }) => high)) - least;
  const at = (atMs: number, value: number) =>
    `${(100 * (atMs - fromMs)) / (toMs - fromMs || 1)},${height ? 100 - (100 * (value - least)) / height : 50}`;
  const runs = runsOf(
    spreads.map((spread) => ({ atMs: spread.atMs, values: [spread] })),
    0,
  );
  return (
    <svg className="sparkline" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden>
      {runs.map((run, index) => (
        <g key={index}>
          <polygon
            points={[
              ...run.map(({ atMs, high }) => at(atMs, high)),
              ...run.toReversed().map(({ atMs, low }) => at(atMs, low)),
            ].join(' ')}
          />
          <path d={`M${run.map(({ atMs, mean }) => at(atMs, mean)).join(' ')}h0`} />
        </g>
      ))}
    </svg>
  );
}
