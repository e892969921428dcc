import ts from 'typescript';

type Schema = Record<string, unknown>;

const NULL: Schema = { type: 'object', nullable: true, enum: [null] };
/** Classes that are written as something else than their members. */
const WRITTEN_AS = new Map<string, Schema>([
  ['Date', { type: 'string', format: 'date-time' }],
  ['ExactNumber', { type: 'number' }],
]);

const is = (type: ts.Type, flags: ts.TypeFlags) => (type.flags & flags) !== 0;

/** Describes the JSON of TypeScript's types as OpenAPI 3.0 schemas. Those that have a name become components. */
export class TypeSchemas {
  readonly components: Record<string, Schema> = {};
  readonly #names = new Map<ts.Type, string>();

  constructor(private readonly checker: ts.TypeChecker) {}

  of(type: ts.Type): Schema {
    const { checker } = this;
    if (is(type, ts.TypeFlags.Any | ts.TypeFlags.Unknown)) return {};
    if (type.isUnion()) return this.#union(type.types.filter((member) => !is(member, ts.TypeFlags.VoidLike)));
    if (is(type, ts.TypeFlags.Null)) return NULL;
    if (is(type, ts.TypeFlags.BooleanLike)) return { type: 'boolean' };
    if (is(type, ts.TypeFlags.NumberLike)) return { type: 'number' };
    if (type.isStringLiteral()) return { type: 'string', enum: [type.value] };
    if (checker.isTypeAssignableTo(type, checker.getStringType())) return { type: 'string' };
    if (checker.isArrayLikeType(type))
      return { type: 'array', items: this.of(type.getNumberIndexType() ?? checker.getUnknownType()) };
    if (type.isIntersection() && type.aliasTypeArguments) return { allOf: type.types.map((part) => this.of(part)) };
    return WRITTEN_AS.get(type.getSymbol()?.name ?? '') ?? this.#reference(type) ?? this.#object(type);
  }

  #union(members: readonly ts.Type[]): Schema {
    const words = members.flatMap((member) => (member.isStringLiteral() ? member.value : []));
    const others = members.filter((member) => !member.isStringLiteral()).map((member) => this.of(member));
    const all = [...(words.length > 0 ? [{ type: 'string', enum: words }] : []), ...others];
    const choices: Schema[] = [...new Map(all.map((schema) => [JSON.stringify(schema), schema])).values()];
    if (choices.length <= 1) return choices[0] ?? {};
    const [only, ...more] = choices.filter((schema) => schema !== NULL);
    return more.length === 0 && only?.type && !only.enum ? { ...only, nullable: true } : { anyOf: choices };
  }

  #reference(type: ts.Type): Schema | undefined {
    if (!this.#names.has(type)) {
      const { name } = type.aliasSymbol ?? type.getSymbol() ?? {};
      const isGeneric = type.aliasTypeArguments ?? (type as ts.TypeReference).typeArguments?.length;
      if (!name || name.startsWith('__') || isGeneric) return undefined;
      const unique = name in this.components ? `${name}${this.#names.size}` : name;
      // It is known before its members are, since they may refer to it.
      this.#names.set(type, unique);
      Object.assign((this.components[unique] = {}), this.#object(type));
    }
    return { $ref: `#/components/schemas/${this.#names.get(type)}` };
  }

  #object(type: ts.Type): Schema {
    const properties: Record<string, Schema> = {};
    const required: string[] = [];
    for (const member of type.getProperties()) {
      const memberType = this.checker.getTypeOfSymbol(member);
      if (is(memberType, ts.TypeFlags.VoidLike)) continue;
      const description = ts.displayPartsToString(member.getDocumentationComment(this.checker));
      properties[member.name] = { ...this.of(memberType), ...(description && { description }) };
      if (!this.checker.isTypeAssignableTo(this.checker.getUndefinedType(), memberType)) required.push(member.name);
    }
    const rest = type.getStringIndexType();
    return {
      type: 'object',
      properties,
      ...(required.length > 0 && { required }),
      ...(rest && { additionalProperties: this.of(rest) }),
    };
  }
}
