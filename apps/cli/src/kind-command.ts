import { STREAM, type Answer, type RequestOf, type ResourceKind, type Route, type Tagged } from '#core/api';
import { CliCommand, type Run } from './cli-command.js';
import { demandConsent, lossOf, lossOption, type LossOptions } from './losses.js';
import { fields, paragraphs, table, type Columns } from './output.js';

type ViewOf<Kind extends ResourceKind> = Answer<`GET ${Kind['path']}/:name` & Route>;

interface Creation<Options, View> {
  /** It gives the members beside the name. Without it, they are the options as they are. */
  readonly bodyOf?: (run: Run<Options>, name: string, ...args: never[]) => object | Promise<object>;
  readonly describe?: (created: View) => string;
}

/** A noun's routes, its words and whether it can hold data all follow from its kind of resource. */
export class KindCommand<Kind extends ResourceKind> extends CliCommand {
  constructor(
    program: CliCommand,
    private readonly kind: Kind,
    description: string,
    example: string,
  ) {
    super(kind.name);
    program.addCommand(this.copyInheritedSettings(program).about(description, example));
  }

  create<Options>(usage: string, description: string, example: string, how: Creation<Options, ViewOf<Kind>> = {}) {
    return this.query(usage, description, example).run(async (run: Run<Options>, name: string, ...args: never[]) => {
      const body = { name, ...(how.bodyOf ? await how.bodyOf(run, name, ...args) : run.options) };
      const created = await this.#call<ViewOf<Kind>>(run, `POST ${this.kind.path}`, { body });
      run.show(created, how.describe?.(created) ?? `Created ${this.kind.name} ${name}.`);
    });
  }

  /** Its options filter the list. */
  list(description: string, whenEmpty: string, columns: Columns<ViewOf<Kind>>, example?: string) {
    return this.query('list', description, example).run(async (run: Run) => {
      const all = await this.#call<ViewOf<Kind>[]>(run, `GET ${this.kind.path}`, { query: run.options });
      run.show(all, () => table(all, whenEmpty, columns));
    });
  }

  show(description: string, example: string, describe: (view: ViewOf<Kind>, run: Run) => string | Promise<string>) {
    return this.query('show <name>', description, example).run(async (run: Run, name: string) => {
      const view = await this.#call<Tagged<ViewOf<Kind>>>(run, `GET ${this.kind.path}/:name`, { name });
      const users = view.usedBy.map((use) => `${use.kind} ${use.name}`).join(', ');
      run.show(view, run.json ? '' : paragraphs(await describe(view, run), users && fields({ 'Used by': users })));
    });
  }

  delete(description: string, example: string) {
    const { name: kind, path, isConsumer, namespace = kind } = this.kind;
    const holdsData = isConsumer || namespace === STREAM.name;
    const verb = this.verb('delete <name>', description, example);
    return (holdsData ? verb.with(lossOption) : verb).run(async (run: Run<LossOptions>, name: string) => {
      const lost = holdsData && (await lossOf(run.hub, { kind, name }));
      await demandConsent(lost ? [`Deleting ${kind} ${name} would drop ${lost}.`] : [], run.options);
      await this.#call(run, `DELETE ${path}/:name`, { name });
      return `Deleted ${kind} ${name}${lost ? `, with ${lost}` : ''}.`;
    });
  }

  /** The compiler can follow a route only for a known kind. */
  #call<Reply>({ hub }: Run<unknown>, route: string, request: object): Promise<Reply> {
    return hub.call(route as Route, request as RequestOf<Route>) as Promise<Reply>;
  }
}

/** This suits a kind that begins to work as soon as it is created. */
export const describeStarted = (kind: string, name: string): string =>
  `Created ${kind} ${name}. See how it does with \`tidegate ${kind} show ${name}\`.`;
