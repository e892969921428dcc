// These buttons change the hub after a form or a question.
import { Button, Group, Modal, Stack, Text, TextInput, type ButtonProps } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode, type SyntheticEvent } from 'react';
import { useNavigate } from 'react-router';
import type { Use } from '#core/api';
import { TidegateError } from '#core/base';
import { hub } from '../api/client';
import { pausePolling, resumePolling, useAction } from '../api/queries';
import { consumerPage } from '../paths';
import type { Act } from './action-button';
import { BusyButton } from './busy-button';
import { Fields } from './fields';
import { To } from './page';
import { Loaded, Problem, Warning } from './states';
import { askingFirst, useUnsaved } from './unsaved';

interface FormProps {
  readonly submit: string;
  readonly act: Act<Fields>;
  readonly isDestructive?: boolean;
  readonly leavesPage?: boolean;
  readonly onClose?: () => void;
  readonly children: ReactNode;
}

/** `randomUUID` is missing where a proxy serves the console without TLS. */
const newRequestId = () => crypto.getRandomValues(new BigUint64Array(2)).join('-');

/** A refusal would go on blaming what has been mended. But several faults, or a conflict, are worked through one by one. */
const outlastsEdits = ({ cause }: Error) =>
  cause instanceof TidegateError && (cause.code === 'draft.conflict' || (cause.blame.faults ?? []).length > 1);

export function Form({ submit, act, isDestructive, leavesPage, onClose, children }: FormProps) {
  const action = useAction(
    (fields: Fields) => act(fields).catch((error: Error) => Promise.reject(fields.blame(error))),
    { leavesPage },
  );
  const [isEdited, setEdited] = useState(false);
  useUnsaved(isEdited, { isInDialog: onClose !== undefined });
  const requestId = useRef<string>(undefined);
  // A dialog stays for a moment while it fades.
  const isBusy = action.isPending || (action.isSuccess && onClose !== undefined);
  const onSuccess = () => {
    requestId.current = undefined;
    setEdited(false);
    onClose?.();
  };
  const onEdit = (event: SyntheticEvent) => {
    event.stopPropagation();
    requestId.current = undefined;
    setEdited(true);
    if (action.error && !outlastsEdits(action.error)) action.reset();
  };
  return (
    <form
      onChange={onEdit}
      // A select tells of its input before its change, and drawing it between the two would undo the choice.
      onInput={(event) => (event.target as Element).matches('select, input') || onEdit(event)}
      onSubmit={(event) => {
        event.preventDefault();
        // A dialog's form may lie within another, as far as React can tell.
        event.stopPropagation();
        if (!isBusy)
          action.mutate(new Fields(event.currentTarget, (requestId.current ??= newRequestId())), { onSuccess });
      }}
    >
      <Stack gap="sm">
        {children}
        <Problem error={action.error} />
        <Group justify="flex-end" gap="xs" mt={4}>
          {onClose && (
            <Button variant="default" onClick={askingFirst(onClose)}>
              Cancel
            </Button>
          )}
          <BusyButton type="submit" color={isDestructive ? '#b92222' : undefined} isBusy={isBusy}>
            {submit}
          </BusyButton>
        </Group>
      </Stack>
    </form>
  );
}

export interface DialogProps extends Omit<FormProps, 'submit' | 'onClose'> {
  readonly label: string;
  readonly title?: string;
  readonly submit?: string;
  readonly look?: ButtonProps;
  readonly isWide?: boolean;
  readonly onOpen?: () => void;
  readonly onClose?: () => void;
}

export const IN_A_ROW: ButtonProps = { size: 'compact-sm', fz: 'xs' };
export const CREATING: ButtonProps = { variant: 'filled', leftSection: <Plus size={16} /> };

export function DialogButton(props: DialogProps) {
  const { label, title = label, submit = label, look, isWide, onOpen, onClose, ...form } = props;
  const [openings, setOpenings] = useState(0);
  const [isOpen, { open, close }] = useDisclosure(false, {
    onOpen() {
      setOpenings(openings + 1);
      onOpen?.();
    },
    onClose,
  });
  return (
    <>
      <Button variant="default" c={form.isDestructive ? 'var(--bad)' : undefined} {...look} onClick={open}>
        {label}
      </Button>
      <Modal opened={isOpen} onClose={askingFirst(close)} title={<b>{title}</b>} size={isWide ? 'xl' : 'md'}>
        <Form key={openings} {...form} submit={submit} onClose={close} />
      </Modal>
    </>
  );
}

/** Its form asks for the new resource's name, and then for what the children do. */
export function CreateButton({ children, ...dialog }: Omit<DialogProps, 'submit'>) {
  return (
    <DialogButton submit="Create" look={CREATING} {...dialog}>
      <TextInput name="name" label="Name" required data-autofocus />
      {children}
    </DialogButton>
  );
}

type DataHolder = { readonly kind: string; readonly name: string };

interface Deletion extends Pick<DialogProps, 'look' | 'onOpen' | 'onClose' | 'children'> {
  readonly what: string;
  readonly remove: () => Promise<unknown>;
  readonly label?: string;
  /** The browser goes to this page, if the present one is about what is deleted. */
  readonly then?: string;
  /** It may hold rows or events, which the dialog counts. */
  readonly holder?: DataHolder;
  readonly usedBy?: readonly Use[];
}

export function DeleteButton({
  what,
  remove,
  then,
  holder,
  usedBy = [],
  label = 'Delete',
  children,
  ...dialog
}: Deletion) {
  const navigate = useNavigate();
  useEffect(() => (then ? resumePolling : undefined), [then]);
  const act = async () => {
    // Until this page has gone it would ask for what is deleted, and flash the refusal.
    if (then) await pausePolling();
    await remove().catch((error: Error) => {
      resumePolling();
      throw error;
    });
    if (then) await navigate(then);
    return `Deleted ${what}.`;
  };
  return (
    <DialogButton
      label={label}
      title={`Delete ${what}?`}
      submit="Delete"
      act={act}
      {...dialog}
      isDestructive
      leavesPage={Boolean(then)}
    >
      <Text size="sm">{children}</Text>
      {usedBy.length > 0 && <Uses of={usedBy} />}
      {holder && <StoredIn holder={holder} />}
    </DialogButton>
  );
}

const Uses = ({ of }: { of: readonly Use[] }) => (
  <Warning>
    {of.map(({ kind, name, how }) => (
      <div key={`${kind} ${name} ${how}`}>
        The {kind} <To to={consumerPage(kind, name)}>{name}</To> {how} it.
      </div>
    ))}
  </Warning>
);

function StoredIn({ holder }: { holder: DataHolder }) {
  // It is not cached, since an old count would mislead.
  const queryFn = () => hub.call('POST /api/losses', { body: holder });
  const loss = useQuery({ queryKey: ['loss', holder], queryFn, gcTime: 0 });
  return (
    <Loaded from={loss}>
      {({ summary }) =>
        summary ? <Warning>This drops {summary}.</Warning> : <Text size="sm">It holds no rows or events.</Text>
      }
    </Loaded>
  );
}
