import { FILE_FORMATS } from '#clients/files';
import { parseInput } from '#core/base';
import { TimeZone } from '#core/definitions';
import type { OptionSet } from './cli-command.js';

export const textOptions: OptionSet = (command) =>
  command
    .option('--encoding <name>', 'such as windows-1252, for a file with no byte order mark (default: utf-8)')
    .option('--delimiter <character>', 'between the cells of CSV (default: as in its header)');

export const timeZone = (zone: string): string => parseInput(TimeZone, zone, '--time-zone');

export const fileOptions: OptionSet = (command) =>
  command
    .with(textOptions)
    .choice('--format <format>', "(default: by the file's extension)", [...new Set(FILE_FORMATS.values())])
    .option('--time-zone <zone>', 'for times that state none, such as Europe/Berlin', timeZone);

export const spellingOptions: OptionSet = (command) =>
  command
    .choice('--decimal <mark>', 'settles what 1.234 is', ['point', 'comma'])
    .choice('--date-order <order>', 'settles what 01/02/2030 is', ['dmy', 'mdy'])
    .choice('--total-row <choice>', 'settles whether totals or a footer at the end are events', ['skip', 'keep']);
