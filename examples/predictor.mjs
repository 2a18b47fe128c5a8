// Scores xgboost's tree models, and speaks the line protocol of docs/implementations.md:
//   xgbconform check --subject "node examples/predictor.mjs"
import { createInterface } from "node:readline";

const same = (value) => value;
const each = (apply) => (margins) => margins.map(apply);
const logit = (p) => Math.log(p / (1 - p));
const sigmoid = (margin) => 1 / (1 + Math.exp(-margin));

function softmax(margins) {
  const powers = margins.map((margin) => Math.exp(margin - Math.max(...margins)));
  const total = powers.reduce((sum, power) => sum + power);
  return powers.map((power) => power / total);
}

function sortedSince34(quantiles, [major, minor]) {
  return major > 3 || minor >= 4 ? quantiles.sort((a, b) => a - b) : quantiles;
}

// For each objective: from base_score to a margin, and from a row's margins to its scores.
const LINKS = new Map(
  [
    [["reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror"], same, same],
    [["rank:ndcg", "rank:map", "rank:pairwise", "binary:logitraw"], same, same],
    [["reg:quantileerror"], same, sortedSince34],
    [["binary:logistic", "reg:logistic"], logit, each(sigmoid)],
    [["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], Math.log, each(Math.exp)],
    [["binary:hinge"], same, each((margin) => Number(margin > 0))],
    [["multi:softprob"], same, softmax],
    [["multi:softmax"], same, (margins) => margins.indexOf(Math.max(...margins))],
  ].flatMap(([names, toMargin, toScores]) => names.map((name) => [name, { toMargin, toScores }])),
);

function goesLeft(tree, node, value) {
  if (value === null) return tree.default_left[node];
  if (!tree.split_type[node]) return value < Math.fround(tree.split_conditions[node]);
  const set = tree.categories_nodes.indexOf(node);
  const first = tree.categories_segments[set];
  return !tree.categories.slice(first, first + tree.categories_sizes[set]).includes(value);
}

function leafValue(tree, row) {
  let node = 0;
  while (tree.left_children[node] >= 0) {
    const left = goesLeft(tree, node, row[tree.split_indices[node]]);
    node = (left ? tree.left_children : tree.right_children)[node];
  }
  return tree.split_conditions[node];
}

function predict({ model, rows }) {
  const { learner, version } = JSON.parse(model);
  const booster = learner.gradient_booster;
  const { trees, tree_info: outputOf, weight_drop } = (booster.gbtree ?? booster).model;
  const weights = booster.weight_drop ?? weight_drop;
  const link = LINKS.get(learner.objective.name);
  if (!link) throw new Error(`${learner.objective.name} is not supported`);
  if (!trees) throw new Error("gblinear is not supported");
  if (trees.some((tree) => tree.tree_param.size_leaf_vector > 1)) throw new Error("vector leaves are not supported");

  const { base_score, num_class, num_target } = learner.learner_model_param;
  const intercepts = [JSON.parse(base_score)].flat(); // one for all outputs, or one each
  const start = Array.from({ length: Math.max(num_class, num_target) }, (_, output) =>
    link.toMargin(Math.fround(intercepts[output] ?? intercepts[0])),
  );
  const scores = rows.map((row) => {
    const margins = [...start];
    trees.forEach((tree, index) => (margins[outputOf[index]] += (weights?.[index] ?? 1) * leafValue(tree, row)));
    return link.toScores(margins, version);
  });
  return { scores };
}

const PROBES = { "predictor.describe": () => ({ name: "the Node example" }), "predictor.predict": predict };

for await (const line of createInterface({ input: process.stdin })) {
  const { probe, inputs } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: PROBES[probe](inputs) }));
  } catch (error) {
    console.log(JSON.stringify({ refused: error.message }));
  }
}
