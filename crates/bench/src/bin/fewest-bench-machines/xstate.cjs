// Prints the tests and steps that xstate's shortest paths need for a GraphWalker file. Counters stop at 2.
const { readFileSync } = require("node:fs");
const { assign, createMachine } = require("xstate");
const { createTestModel } = require("xstate/graph");

const { models } = JSON.parse(readFileSync(process.argv[2], "utf8"));

/** Runs code on a copy of the variables, and gives them with its value. */
function compile(code) {
  const run = new Function("variables", `with (variables) { ${code} }`);
  return (context) => {
    const variables = { ...context };
    const value = run(new Proxy(variables, { has: () => true }));
    for (const [name, own] of Object.entries(variables)) {
      if (typeof own === "number") variables[name] = Math.min(own, 2);
    }
    return { variables, value };
  };
}

const states = { start: { on: {} } };
let initial = "start";
let context = {};
for (const [number, model] of models.entries()) {
  const keys = new Map(model.vertices.map((vertex) => [vertex.id, vertex.sharedState ?? `${number}-${vertex.id}`]));
  for (const key of keys.values()) states[key] ??= { on: {} };
  context = compile((model.actions ?? []).join("\n"))(context).variables;
  initial = keys.get(model.startElementId) ?? initial;
  for (const edge of model.edges) {
    const source = keys.get(edge.sourceVertexId) ?? "start";
    const guard = edge.guard && compile(`return ${edge.guard}`);
    const action = edge.actions?.length && compile(edge.actions.join("\n"));
    if (edge.id === model.startElementId) initial = source;
    states[source].on[`${number}-${edge.id}`] = {
      target: keys.get(edge.targetVertexId),
      guard: guard ? ({ context }) => guard(context).value : undefined,
      actions: action ? assign(({ context }) => action(context).variables) : undefined,
    };
  }
}

const paths = createTestModel(createMachine({ initial, context, states })).getShortestPaths();
const steps = paths.reduce((sum, path) => sum + path.steps.length - 1, 0);
console.log(JSON.stringify({ tests: paths.length, steps }));
