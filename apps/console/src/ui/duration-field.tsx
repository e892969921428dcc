import { NativeSelect } from '@mantine/core';
import { useState, type ComponentProps } from 'react';
import { UNIT_SECONDS, unitOf } from './format';
import { NumberField } from './number-field';

interface Props extends Omit<ComponentProps<typeof NumberField>, 'label' | 'defaultValue'> {
  readonly label: string;
  readonly defaultValue: number | undefined;
}

const UNITS = Object.entries(UNIT_SECONDS).map(([name, seconds]) => ({ value: `${seconds}`, label: `${name}s` }));

/** Asks for a number and its unit. It takes and gives seconds. */
export function DurationField({ defaultValue, onChange, ...field }: Props) {
  const [unit, setUnit] = useState(UNIT_SECONDS[defaultValue ? unitOf(defaultValue) : 'minute']);
  const [amount, setAmount] = useState(defaultValue && defaultValue / unit);
  const change = (amount: number | undefined, unit: number) => {
    setAmount(amount);
    setUnit(unit);
    onChange?.(amount && Math.round(amount * unit * 1000) / 1000);
  };
  const units = (
    <NativeSelect
      aria-label={`Unit of ${field.label}`}
      data={UNITS}
      value={unit}
      onChange={({ target }) => change(amount, Number(target.value))}
    />
  );
  return (
    <NumberField
      {...field}
      defaultValue={amount}
      onChange={(amount) => change(amount, unit)}
      inputContainer={(input) => (
        <div className="with-unit">
          {input}
          {units}
        </div>
      )}
    />
  );
}
