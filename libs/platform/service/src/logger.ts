import type { LoggerService } from '@nestjs/common';
import { pino, type Logger as Pino } from 'pino';
import { errorText, plainText, type Log } from '#core/base';
import type { Settings } from '#platform/settings';

export class Logger implements Log {
  static create(service: string, { logLevel, logFormat }: Pick<Settings, 'logLevel' | 'logFormat'>): Logger {
    const options = {
      level: logLevel,
      base: { service, pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level: string) => ({ level }) },
    };
    return new Logger(pino(options, logFormat === 'json' ? process.stdout : { write: writeAsText }));
  }

  private constructor(private readonly sink: Pino) {}

  readonly debug = (message: string): void => this.sink.debug(message);
  readonly info = (message: string): void => this.sink.info(message);
  readonly warn = (message: string): void => this.sink.warn(message);
  readonly error = (message: string): void => this.sink.error(message);

  named(name: string): Logger {
    return new Logger(this.sink.child({ name }));
  }

  /** Nest's account of its own start is for debugging only. */
  forNest(): LoggerService {
    const as = (level: keyof Log) => (message: unknown) => this[level](errorText(message));
    return { log: as('debug'), warn: as('warn'), error: as('error') };
  }
}

type Entry = Record<'time' | 'level' | 'service', string> & Partial<Record<'name' | 'msg', string>>;

function writeAsText(line: string): void {
  const { time, level, service, name = service, msg } = JSON.parse(line) as Entry;
  const mark = level === 'info' ? '' : `${level.toUpperCase()} `;
  process.stdout.write(`${time.slice(0, 19)}Z ${name.padEnd(14)} ${mark}${plainText(msg ?? '')}\n`);
}
