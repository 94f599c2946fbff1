// Labs written for 0.1.0 include the kit by this name.
#pragma once

#include "common/testing/suite.h"
