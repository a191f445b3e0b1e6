#!/usr/bin/env node
const { join } = require('path');

function* items(list) {
  BODY(list.length / 2, '/');
}

Cart.prototype.total = function (tax) {
  return tax;
};

exports.limit = 10;
function a(){}function b(){}
