import { Button, type ButtonProps } from '@mantine/core';
import type { MouseEvent } from 'react';

interface Props extends ButtonProps {
  readonly isBusy: boolean;
  readonly type?: 'button' | 'submit';
  readonly onClick?: () => void;
}

/** It ignores the second half of a double click, and presses while busy. Disabling it would drop the keyboard's focus. */
export function BusyButton({ isBusy, type = 'button', onClick, ...look }: Props) {
  return (
    <Button
      {...look}
      loading={isBusy}
      onClick={(event: MouseEvent) => (isBusy || event.detail > 1 ? event.preventDefault() : onClick?.())}
      renderRoot={(root) => (
        <button {...root} type={type} disabled={look.disabled} aria-disabled={isBusy || undefined} />
      )}
    />
  );
}
