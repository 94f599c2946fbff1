// The low nine bits of sm_90's instructions, named as NVIDIA's disassembler names them, and the
// part of the chip that each takes.
#pragma once

#include <array>
#include <initializer_list>

#include "sim/model/op.h"

namespace gpulab::sim::model {

// clang-format off
enum MachineOpcode : std::uint16_t {
  MOV = 0x002, P2R, R2P, CS2R, VOTE, SEL, FSEL, FMNMX, FSET, FSETP, ISETP,
  VIMNMX3 = 0x00f, IADD3, LEA, LOP3, IABS, VABSDIFF, VABSDIFF4, PRMT, IMNMX,
  SHF = 0x019, SGXT, BMSK, PLOP3, PLOP3_B, PLOP3_C, PLOP3_D,
  FMUL = 0x020, FADD, FSWZADD, FFMA, IMAD, IMAD_WIDE, IDP, IMAD_HI, DMUL, DADD, DSETP, DFMA,
  PREEXIT = 0x02d, ACQBULK, ELECT, HADD2, HFMA2, HMUL2, HSET2, HSETP2, HFMA2_MMA, VIADD, IMMA,
  I2I, I2IP, MOVM, LDSM, HMMA, BMMA, F2FP, DMMA, HMNMX2,
  F2IP = 0x043, STSM, I2FP, VIADDMNMX, VHMNMX, VIMNMX,
  // Those in between work on a warp's uniform registers.
  FIRST_UNIFORM = 0x080, VOTEU = 0x086, LAST_UNIFORM = 0x0ca,
  FLO = 0x100, BREV, FCHK, F2F = 0x104, F2I, I2F, FRND, MUFU, POPC,
  F2F_64 = 0x110, F2I_64, I2F_64, FRND_64,
  NOP = 0x118, S2R, DEPBAR, ENDCOLLECTIVE, B2R, BAR,
  BSYNC = 0x141, BREAK, CALL_ABSOLUTE, CALL, BSSY, YIELD, BRA, WARPSYNC, BRX,
  EXIT = 0x14d, LEPC, RET = 0x150, RPCMOV = 0x152, RPCMOV_B, RPCMOV_C, BMOV, BMOV_B, BMOV_C, BRXU,
  BPT = 0x15c, NANOSLEEP,
  TEX = 0x160, TLD4 = 0x163, TLD = 0x166, TXD = 0x16c, TXQ = 0x16f,
  LD = 0x180, LDG, LDC, LDL, LDS, ST, STG, STL, STS, SHFL,
  ATOM, ATOM_CAS, ATOMS, ATOMS_CAS, REDG, CCTL, MEMBAR = 0x192, SULD = 0x199, SUST = 0x19d,
  MATCH = 0x1a1, ATOM_FLOAT, ATOMG_FLOAT, REDG_FLOAT = 0x1a6, SYNCS, ATOMG, ATOMG_CAS, QSPC, ERRBAR,
  LDGSTS = 0x1ae, LDGDEPBAR, ARRIVES, SYNCS_CCTL, SYNCS_EXCH, SUQUERY, UTMALDG, UTMASTG, UTMAREDG,
  UTMACMDFLUSH, UTMAPF, UTMACCTL, UBLKCP, UBLKRED, UBLKPF, STAS, REDAS,
  S2UR = 0x1c3, REDUX, WARPGROUP, FENCE, UCGABAR, USETMAXREG,
  HGMMA = 0x1f0, IGMMA, QGMMA = 0x1f3,
};
// clang-format on

struct OpClass {
  Role role = Role::other;
  Unit pipe = Unit::issue;
  Form form = Form::plain;
};

inline constexpr std::array<OpClass, 512> kClasses = [] {
  std::array<OpClass, 512> classes;
  classes.fill({.form = Form::unknown});
  const auto add = [&](OpClass kind, std::initializer_list<MachineOpcode> opcodes) {
    for (const MachineOpcode opcode : opcodes) classes[opcode] = kind;
  };
  add({Role::other, Unit::logic},
      {MOV,   P2R,     R2P,    VOTE, SEL,   FSEL,      FMNMX,    FSET,      FSETP,
       ISETP, VIMNMX3, IADD3,  LEA,  LOP3,  IABS,      VABSDIFF, VABSDIFF4, PRMT,
       IMNMX, SHF,     SGXT,   BMSK, PLOP3, PLOP3_B,   PLOP3_C,  PLOP3_D,   I2I,
       I2IP,  F2FP,    HMNMX2, F2IP, I2FP,  VIADDMNMX, VHMNMX,   VIMNMX});
  add({Role::other, Unit::multiply}, {IMAD, IDP, HADD2, HFMA2, HMUL2, HSET2, HSETP2});
  add({Role::other, Unit::multiply, Form::wide_multiply}, {IMAD_WIDE, IMAD_HI});
  add({Role::other, Unit::special},
      {FLO, BREV, FCHK, F2F, F2I, I2F, FRND, MUFU, POPC, F2F_64, F2I_64, I2F_64, FRND_64});
  add({Role::other, Unit::fp64}, {DSETP, HFMA2_MMA});
  add({Role::arithmetic, Unit::fp32}, {FMUL, FADD, FFMA});
  add({Role::arithmetic, Unit::fp64}, {DMUL, DADD, DFMA});
  add({Role::product, Unit::tensor}, {IMMA, HMMA, BMMA, DMMA});
  add({Role::product, Unit::tensor, Form::warpgroup_product}, {HGMMA, IGMMA, QGMMA});
  add({Role::load}, {LD, LDG, LDL, LDS, LDSM, TEX, TLD4, TLD, TXD, SULD});
  add({Role::load, Unit::constants}, {LDC});
  add({Role::store}, {ST, STG, STL, STS, STSM, SUST, STAS});
  add({Role::atomic}, {ATOM, ATOM_CAS, ATOMS, ATOMS_CAS, REDG, ATOM_FLOAT, ATOMG_FLOAT, REDG_FLOAT,
                       ATOMG, ATOMG_CAS, REDAS});
  add({Role::async_copy}, {LDGSTS, UTMALDG, UTMASTG, UTMAREDG, UBLKCP, UBLKRED});
  add({Role::async_commit}, {LDGDEPBAR});
  add({Role::async_wait}, {DEPBAR});
  add({Role::shuffle, Unit::l1_data}, {SHFL, REDUX});
  add({Role::other, Unit::l1_data}, {MOVM, SYNCS, SYNCS_EXCH, ARRIVES});
  add({Role::other, Unit::constants, Form::match}, {MATCH});
  add({Role::barrier}, {BAR});
  add({Role::branch}, {BRA, BRX, BRXU, EXIT, RET});
  add({Role::call}, {CALL});
  // These take an issue slot and little else.
  add({}, {CS2R,   FSWZADD,       PREEXIT,    ACQBULK,   ELECT,        VIADD,         NOP,
           S2R,    ENDCOLLECTIVE, B2R,        BSYNC,     BREAK,        CALL_ABSOLUTE, BSSY,
           YIELD,  WARPSYNC,      LEPC,       RPCMOV,    RPCMOV_B,     RPCMOV_C,      BMOV,
           BMOV_B, BMOV_C,        BPT,        NANOSLEEP, TXQ,          CCTL,          MEMBAR,
           QSPC,   ERRBAR,        SYNCS_CCTL, SUQUERY,   UTMACMDFLUSH, UTMAPF,        UTMACCTL,
           UBLKPF, S2UR,          WARPGROUP,  FENCE,     UCGABAR,      USETMAXREG});
  for (int opcode = FIRST_UNIFORM; opcode <= LAST_UNIFORM; ++opcode) classes[opcode] = {};
  add({.form = Form::lane_vote}, {VOTEU});
  return classes;
}();

}  // namespace gpulab::sim::model
