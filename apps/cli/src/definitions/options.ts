import { parseInput } from '#core/base';
import { DataType, EpochUnit } from '#core/definitions';
import type { OptionSet } from '../cli-command.js';
import { fileOptions } from '../file-options.js';
import { numberFrom, pairs } from '../option-values.js';

const names = (text: string, earlier: string[] = []) => [...earlier, ...text.split(',').map((name) => name.trim())];
const dataTypes = pairs((type) => parseInput(DataType, type, '--as'));
const days = numberFrom(0.0001, 36_500, 'number');
const daysOrForever = (text: string) => (/^for ?ever$/i.test(text) ? Infinity : days(text));

export const labelOptions: OptionSet = (command) =>
  command
    .option('--folder <path>', 'such as Plant/Line1')
    .option('--type <label>')
    .option('--scope <label>')
    .option('--owner-type <label>')
    .option('--owner <label>');

export const draftOptions: OptionSet = (command) =>
  command
    .with(fileOptions, labelOptions)
    .option('--indexed <properties>', 'the key: of events with equal values here, the last sent stays', names)
    .option('--mandatory <properties>', 'such as Sensor,Place.Hall', names)
    .option('--as <property=type>', 'another type than the samples suggest', dataTypes)
    .option('--time-property <property>', 'the time that charts use (default: the only DateTime)')
    .choice('--epoch-unit <unit>', 'for times that are sent as numbers', EpochUnit.options)
    .option('--retention-days <n>', 'how long its stream keeps events (default: 7)', days)
    .option('--data-set-retention-days <n>', 'how long its data set keeps rows (default: for ever)', days)
    .option(
      '--summary-retention-days <n|forever>',
      'how long it keeps hourly and daily summaries (default: as long as their rows)',
      daysOrForever,
    )
    .option('--no-data-set', 'keep its events in the stream alone')
    .option('--feed <stream>', 'fill the data set from this stream too, such as telemetry')
    .option('--feed-devices <ids>', "only with these devices' events", names);
