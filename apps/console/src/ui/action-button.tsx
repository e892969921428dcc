import type { ButtonProps } from '@mantine/core';
import { useAction } from '../api/queries';
import { BusyButton } from './busy-button';
import { notifyOfError } from './states';

export type Act<Input = void> = (input: Input) => Promise<string | void>;

export function ActionButton({
  act,
  leavesPage,
  ...look
}: ButtonProps & { act: Act; leavesPage?: boolean; title?: string }) {
  const action = useAction(act, { leavesPage });
  return (
    <BusyButton
      variant="default"
      {...look}
      isBusy={action.isPending}
      onClick={() => action.mutate(undefined, { onError: notifyOfError })}
    />
  );
}
