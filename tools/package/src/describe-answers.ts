import ts from 'typescript';
import { TypeSchemas } from './type-schemas.js';

/** The `AnswerSchemas` of the controllers in these files. */
export function describeAnswers(files: readonly ts.SourceFile[], checker: ts.TypeChecker): object {
  const schemas = new TypeSchemas(checker);
  const answers: Record<string, object> = {};
  for (const controller of files.flatMap(({ statements }) => statements.filter(ts.isClassDeclaration))) {
    const type = checker.getTypeAtLocation(controller);
    for (const method of type.getProperties()) {
      const answer = answerOf(method, checker);
      if (answer && !checker.isTypeAssignableTo(answer, checker.getVoidType()))
        answers[`${type.symbol.name}_${method.name}`] = schemas.of(answer);
    }
  }
  return { answers, components: schemas.components };
}

/** The type argument of its `@Sends`, or else what it returns. A route has decorators, or is inherited. */
function answerOf(method: ts.Symbol, checker: ts.TypeChecker): ts.Type | undefined {
  const declaration = method.valueDeclaration;
  const decorators = declaration && ts.isMethodDeclaration(declaration) ? ts.getDecorators(declaration) : undefined;
  const [signature] = checker.getTypeOfSymbol(method).getCallSignatures();
  if (!declaration || !signature || !(decorators ?? ts.isMethodSignature(declaration))) return undefined;
  const sends = decorators
    ?.map(({ expression }) => expression)
    .filter(ts.isCallExpression)
    .find(({ expression }) => expression.getText() === 'Sends');
  if (!sends) return checker.getAwaitedType(signature.getReturnType());
  const [body] = sends.typeArguments ?? [];
  return body ? checker.getTypeFromTypeNode(body) : checker.getUnknownType();
}
