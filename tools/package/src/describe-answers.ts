import ts from 'typescript';
import { TypeSchemas } from './type-schemas.js';

/** The `AnswerSchemas` of the controllers in these files. */
export function describeAnswers(files: readonly ts.SourceFile[], checker: ts.TypeChecker): object {
  const schemas = new TypeSchemas(checker);
  const answers: Record<string, object> = {};
  for (const controller of files.flatMap(({ statements }) => statements.filter(ts.isClassDeclaration))) {
    for (const method of controller.members.filter(ts.isMethodDeclaration)) {
      const answer = ts.getDecorators(method) && answerOf(method, checker);
      if (answer && !checker.isTypeAssignableTo(answer, checker.getVoidType()))
        answers[`${controller.name?.text}_${method.name.getText()}`] = schemas.of(answer);
    }
  }
  return { answers, components: schemas.components };
}

/** The type argument of its `@Sends`, or else what it returns. */
function answerOf(method: ts.MethodDeclaration, checker: ts.TypeChecker): ts.Type | undefined {
  const sends = ts
    .getDecorators(method)
    ?.map(({ expression }) => expression)
    .filter(ts.isCallExpression)
    .find(({ expression }) => expression.getText() === 'Sends');
  if (sends)
    return sends.typeArguments?.[0] ? checker.getTypeFromTypeNode(sends.typeArguments[0]) : checker.getUnknownType();
  const signature = checker.getSignatureFromDeclaration(method);
  return signature && checker.getAwaitedType(signature.getReturnType());
}
