#pragma once

#include "support/command.h"

#define CHECKED build_path("tests/helpers/checked")
