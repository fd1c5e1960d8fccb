// Usage: node ask.js ENDPOINT STATEMENT VARIABLES. Prints what the yql package gives its caller.
const YQL = require("yql");

const [endpoint, statement, variables] = process.argv.slice(2);
YQL.DEFAULT_CONFIG.baseURL = { http: endpoint, https: endpoint };

new YQL(statement).setParams(JSON.parse(variables)).exec((error, body) => {
  console.log(JSON.stringify({ error: error && error.message, body }));
});
