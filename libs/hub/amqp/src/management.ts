import { Injectable } from '@nestjs/common';
import rhea from 'rhea';
import { TidegateError } from '#core/base';
import { Streams } from '#streams/streams';
import { findStream, partitionOf, permissionToRead, type Permit } from './access/stream-access.js';
import { lastEventFields } from './reading/event-message.js';
import { PartitionEnds } from './reading/partition-ends.js';

const STRING_TYPE = 0xb1;

export interface ManagementRequest {
  readonly operation?: string;
  readonly type?: string;
  readonly name: string;
  readonly partition?: string;
}

/** Answers what the Event Hubs SDKs ask of `$management`: a stream's partitions, and where each begins and ends. */
@Injectable()
export class Management {
  constructor(
    private readonly streams: Streams,
    private readonly ends: PartitionEnds,
  ) {}

  async answer({ operation, type, name, partition: id = '' }: ManagementRequest, permit: Permit): Promise<object> {
    const stream = await findStream(this.streams, name, permit);
    // Producers ask too, to choose a partition.
    permit(permissionToRead(stream), 'DataWrite');

    if (operation === 'READ' && type === 'com.microsoft:eventhub') {
      const ids = Array.from({ length: stream.partitions }, (_, partition) => String(partition));
      return {
        name,
        type,
        // The hub does not note when a stream was made, and the SDKs need a time.
        created_at: new Date(0),
        partition_count: rhea.types.wrap_int(ids.length),
        partition_ids: rhea.types.wrap_array(ids, STRING_TYPE, undefined),
      };
    }
    if (operation === 'READ' && type === 'com.microsoft:partition') {
      const place = { stream: stream.name, partition: partitionOf(stream, id) };
      const { start, end } = await this.ends.bounds(place);
      return {
        name,
        type,
        partition: id,
        begin_sequence_number: rhea.types.wrap_long(start),
        ...lastEventFields(end > start ? await this.ends.eventAt(place, end - 1) : { offset: end - 1, arrivalMs: 0 }),
        is_partition_empty: end === start,
      };
    }
    throw new TidegateError('request.unsupported', '$management can only READ an eventhub or a partition.');
  }
}
