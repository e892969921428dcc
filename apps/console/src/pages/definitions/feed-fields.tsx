import { Button, Fieldset, Group, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import type { Feed } from '#core/definitions';
import { useStreamNames } from '../../api/hub';
import { jsonOf } from '../../api/json';
import { DeviceField } from '../../ui/device-field';
import type { Fields } from '../../ui/fields';
import { SelectField } from '../../ui/select-field';
import { idsOf, idsText } from '../../ui/typed';

export interface FeedRow {
  readonly id: number;
  /** It is as the form began with it. */
  readonly feed: Partial<Feed>;
  /** One that the hub has already cannot begin anywhere else. */
  readonly isStored?: boolean;
}

const STARTS = [
  { value: '', label: 'The earliest event' },
  { value: 'latest', label: 'The next event that comes' },
];

let lastId = 0;

export const feedRow = (feed: Partial<Feed>, isStored?: boolean): FeedRow => ({ id: ++lastId, feed, isStored });

export const feedsOf = (fields: Fields, rows: readonly FeedRow[]) =>
  rows.map(({ feed, isStored }, index) => ({
    stream: fields.text(`feeds.${index}.stream`),
    devices: idsOf(fields.raw(`feeds.${index}.devices`)),
    properties: fields.json(`feeds.${index}.properties`, '"Only with these properties"'),
    type: fields.text(`feeds.${index}.type`),
    deviceIdProperty: fields.text(`feeds.${index}.deviceIdProperty`),
    start: isStored ? feed.start : fields.text(`feeds.${index}.start`),
  }));

interface Props {
  readonly rows: readonly FeedRow[];
  /** These properties can take the sender's id. */
  readonly texts: readonly string[];
  readonly onChange: (rows: FeedRow[]) => void;
}

export function FeedFields({ rows, texts, onChange }: Props) {
  const streams = useStreamNames();
  const add = () => onChange([...rows, feedRow(rows.length === 0 ? { stream: 'telemetry' } : {})]);
  return (
    <>
      {rows.map(({ id, feed, isStored }, index) => (
        <Fieldset key={id} legend={`Feed ${index + 1}`}>
          <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }}>
            <SelectField
              name={`feeds.${index}.stream`}
              label="From the stream"
              data={streams}
              defaultValue={feed.stream}
              required
            />
            <DeviceField
              name={`feeds.${index}.devices`}
              label="Only these devices"
              placeholder="Every device"
              defaultValue={idsText(feed.devices)}
              takesSeveral
            />
            <SelectField
              name={`feeds.${index}.deviceIdProperty`}
              label="Property for the device's id"
              data={[{ value: '', label: 'None' }, ...texts]}
              defaultValue={feed.deviceIdProperty}
            />
            <TextInput
              name={`feeds.${index}.properties`}
              label="Only with these properties"
              placeholder='{"level": "hot"}'
              defaultValue={jsonOf(feed.properties)}
            />
            <TextInput name={`feeds.${index}.type`} label="Only CloudEvents of this type" defaultValue={feed.type} />
            {!isStored && <NativeSelect name={`feeds.${index}.start`} label="Start at" data={STARTS} />}
          </SimpleGrid>
          <Button variant="default" size="xs" mt="sm" onClick={() => onChange(rows.toSpliced(index, 1))}>
            Remove feed {index + 1}
          </Button>
        </Fieldset>
      ))}
      <Group>
        <Button variant="default" size="xs" onClick={add}>
          Add a feed
        </Button>
      </Group>
    </>
  );
}
