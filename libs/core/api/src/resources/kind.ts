import type { z } from 'zod';
import type { JsonObject } from '#core/base';
import type { Permission } from '../permission.js';

/** Leads from the top of a document to a value. */
export type Path = readonly (string | number)[];

/** One resource's use of another. */
export interface Reference {
  readonly name: string;
  /** The member that names it. */
  readonly path: Path;
  /** Completes "which the job ...", as "reads" and "writes to" do. */
  readonly how: string;
  /** Its target may be deleted, and the user then waits until it is back. */
  readonly isWeak?: boolean;
}

/** Another resource that uses this one. */
export interface Use {
  readonly kind: string;
  readonly name: string;
  readonly how: string;
}

/** What the API adds to each resource that it answers with. */
export interface ResourceTags {
  /** It changes with what a user can set, and not with the status. */
  readonly etag: string;
  /** The first 100 resources that use it. */
  readonly usedBy: readonly Use[];
}

export type Tagged<View> = View & ResourceTags;

/**
 * All that the API, the command line, hub files and the console know of one kind of resource.
 * Where members are given as patterns, they are dotted paths in which `*` stands for any text.
 */
export interface ResourceKind<Schema extends z.ZodObject = z.ZodObject> {
  /** Names it in plans, and begins the codes of its errors. */
  readonly name: string;
  /** Its list in a hub file. */
  readonly section: string;
  /** Its collection in the API. */
  readonly path: string;
  /** The whole resource, as it is created. */
  readonly schema: Schema;
  /** What a path takes as its name, if that is not a `ResourceName`. */
  readonly nameSchema?: z.ZodType<string>;
  readonly listQuery?: z.ZodType;
  readonly change?: { readonly method: 'PUT' | 'PATCH'; readonly schema: z.ZodObject; readonly query?: z.ZodType };
  /** Any one of these reads it whole. `Manage` by default. `ReadAll` reads it without its secrets. */
  readonly readers?: readonly Permission[];
  /** `Manage` by default. */
  readonly writer?: Permission;
  /** Its JSON keeps every digit of long numbers. */
  readonly isExact?: boolean;

  /** Members that only deleting it could change. */
  readonly fixed?: readonly string[];
  /** Members that count only at its creation, and are not stored. */
  readonly initial?: readonly string[];
  /** Patterns of members that no plan shows and no export holds. A file may give them as `{env}` or `{file}`. */
  readonly secret?: readonly string[];
  /** Nobody gets its secrets back, not even in an export that asks for them. */
  readonly neverShowsSecrets?: boolean;
  /** Patterns of long texts, which a file may give in the same way. */
  readonly texts?: readonly string[];
  /** Patterns of members that a file may give as `{file: PATH}` with the options for reading CSV or JSON. */
  readonly tables?: readonly string[];
  /** A plan names a change in these, as in all that the patterns lead into, and does not show the values. */
  readonly unshown?: readonly string[];

  /** By the name of the kind that they lead to. */
  readonly refersTo?: Readonly<Record<string, ReferencesOf<z.output<Schema>>>>;
  /** The kind whose names it shares. A reference to that kind may lead to this one. */
  readonly namespace?: string;
  /** It reads under a consumer group, whose name a new resource may want. So `apply` deletes it before it creates. */
  readonly isConsumer?: boolean;
  /** Deleting it withdraws trust, so nothing that uses it can prevent that, and it waits for no other change. */
  readonly isRevocable?: boolean;

  readonly inFile?: FileForm;
}

/** Declared as a method, so that a kind with its own schema is also a `ResourceKind` in general. */
type ReferencesOf<Resource> = { of(resource: Resource): Reference[] }['of'];

/** Where an entry of a hub file differs from the schema. */
export interface FileForm {
  /** The member that names it, if that is not `name`. */
  readonly nameMember?: string;
  /** Members that stay as the hub has them when an entry leaves them out. All others go back to their defaults. */
  readonly kept?: readonly string[];
  /** The file's word for a member of the schema. */
  readonly words?: Readonly<Record<string, string>>;
  /** A list of entries of the same kind, each named `PARENT/CHILD`, and the noun for one. */
  readonly children?: { readonly member: string; readonly noun: string };
  /** Defaults that only a file has. */
  readonly defaults?: (name: string) => JsonObject;
}

/** Keeps the kind's own types, and gives `refersTo` the type of its resource. */
export const resourceKind = <Schema extends z.ZodObject, const Kind extends ResourceKind<Schema>>(
  kind: Kind & ResourceKind<Schema>,
): Kind => kind;

/** Where any JSON may stand, only a member's name tells that it is a secret. */
export const secretsIn = (member: string): string[] =>
  ['password', 'secret', 'token', 'api*key'].map((ending) => `${member}.*${ending}`);
