#pragma once

constexpr int kBlock = 256;
