import { isNumeric } from '../../../api/json';
import { figure } from '../../../ui/format';
import { Note } from '../../../ui/page';
import { identityOf } from '../../trends/line';
import { MAX_LINES, numberOf } from '../../trends/load';
import { useLineLimits } from '../../trends/overlay';
import { titleOf, type PanelOf, type PanelProps } from '../dashboard';
import { LastValues, Remarks, toneOf, valueText, type Reading } from './last-values';

/** The dial is an arc of 220 degrees around the origin. */
const DEGREES = 220;
const DIAL = 'M-47 17.1A50 50 0 1 1 47 17.1';

export function GaugePanel(props: PanelProps<'gauge'>) {
  return (
    <LastValues {...props} most={MAX_LINES}>
      {(readings) => (
        <div className="figures">
          {readings.map((reading) => (
            <Gauge key={identityOf(reading.target, reading.key)} panel={props.panel} reading={reading} />
          ))}
        </div>
      )}
    </LastValues>
  );
}

function Gauge({ panel, reading }: { panel: PanelOf<'gauge'>; reading: Reading }) {
  const { min, max, unit, decimals } = panel;
  const { limits: all, note } = useLineLimits([reading]);
  const limits = all.filter(({ value }) => value >= min && value <= max);
  const within = (value: number) => Math.min(max, Math.max(min, value));
  const shareOf = (value: number) => (within(value) - min) / (max - min);
  const value = isNumeric(reading.value) ? numberOf(reading.value) : min;
  const text = valueText(reading.value, decimals);
  return (
    <div className="gauge" style={toneOf(reading)}>
      <svg
        viewBox="-62 -60 124 98"
        role="meter"
        aria-label={reading.series || titleOf(panel)}
        aria-valuemin={min}
        aria-valuemax={max}
        aria-valuenow={within(value)}
        aria-valuetext={[text, unit].filter(Boolean).join(' ')}
      >
        <path d={DIAL} className="dial" />
        <path d={DIAL} className="dial filled" pathLength={1} strokeDasharray={`${shareOf(value)} 2`} />
        {limits.map(({ label, value }, index) => (
          <path key={index} d="M0 -42V-58" className="limit" transform={`rotate(${(shareOf(value) - 0.5) * DEGREES})`}>
            <title>{`${label}: ${figure(value)}`}</title>
          </path>
        ))}
        <text y={2} className="reading" fontSize={Math.min(26, 120 / text.length)}>
          {text}
        </text>
        <text y={17} fontSize={10}>
          {unit}
        </text>
        <text x={-45} y={34}>
          {figure(min)}
        </text>
        <text x={45} y={34}>
          {figure(max)}
        </text>
      </svg>
      <div>
        <small>{reading.series}</small> <Remarks reading={reading} />
      </div>
      {note && <Note>{note}</Note>}
    </div>
  );
}
